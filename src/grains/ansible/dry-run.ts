import { stripVTControlCharacters } from 'node:util';
import { z } from 'zod';
import { parseJsonText } from '../../blueprint/text-checks.ts';
import { readEnd } from '../sdk/files.ts';
import type { Outcome } from '../sdk/kind.ts';
import type { Run } from '../sdk/run.ts';

const largestRead = 32 * 1024 * 1024;

/** Another callback may print whole results, and with them the diffs that the log must not have. */
export const DRY_RUN_SETTINGS = { ANSIBLE_STDOUT_CALLBACK: 'ansible.builtin.default' };

/** What `plugins/callback/grainyard_findings.py` writes. */
const findingSchema = z.discriminatedUnion('event', [
  z.object({ event: z.literal('change'), host: z.string(), task: z.string(), diff: z.string() }),
  z.object({ event: z.literal('unchecked') }),
]);

export function dryRunArguments({ dryRun }: Run): string[] {
  if (!dryRun) return [];
  return dryRun === 'preview' ? ['--check', '--diff'] : ['--check'];
}

export async function readFindings(
  path: string,
): Promise<Pick<Outcome, 'changes' | 'note' | 'unknownOutputs'>> {
  const lines = (await readEnd(path, largestRead))?.text.split('\n') ?? [];
  const findings = lines.flatMap((line) => findingSchema.safeParse(parseJsonText(line)).data ?? []);
  const changes = findings
    .filter((finding) => finding.event === 'change')
    .map(({ host, task, diff }) => ({
      target: host,
      summary: task,
      diff: stripVTControlCharacters(diff).trimEnd() || undefined,
    }));
  const unchecked = findings.length - changes.length;
  if (unchecked === 0) return { changes };
  const tasks = unchecked === 1 ? '1 task, so what it' : `${String(unchecked)} tasks, so what they`;
  // A skipped command registers "", which would pass for an output.
  return { changes, unknownOutputs: 'all', note: `Check mode skipped ${tasks} would do is not known.` };
}
