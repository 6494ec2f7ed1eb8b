import { type Problem, Refusal } from '../../problem.ts';
import type { Cluster } from '../cluster/open.ts';
import { describeExit } from '../sdk/commands.ts';
import type { Run } from '../sdk/run.ts';
import type { Tool } from '../sdk/tool.ts';
import type { Command, Exit } from '../sdk/workspace.ts';
import { hintAtHelm } from './hints.ts';
import type { HelmJob } from './job.ts';

export const HELM: Tool = { program: 'helm', askVersion: (file, ask) => ask(file, ['version', '--short']) };

/** What every step of a run works with. */
export interface Session {
  job: HelmJob;
  cluster: Cluster;
  run: Run;
}

/** Throws a `Refusal` if it fails. */
export async function runHelm(
  args: string[],
  { cluster, run }: Session,
  command: Partial<Pick<Command, 'env' | 'cwd' | 'stdout'>> = {},
): Promise<void> {
  const exit = await run.run({ file: 'helm', args, env: cluster.env, ...command });
  if (exit.exitCode !== 0) throw new Refusal('invalid', helmFailed(`helm ${args[0] ?? ''}`, exit));
}

export function helmFailed(subject: string, exit: Exit): Problem {
  return { code: 'helm_failed', message: `${subject} ${describeExit(exit)}`, hint: hintAtHelm(exit.tail) };
}
