import { type Problem, Refusal } from '../../problem.ts';
import type { OpenedCluster } from '../cluster/open.ts';
import { describeExit, type EnvChanges } from '../sdk/commands.ts';
import type { Run } from '../sdk/run.ts';
import type { Tool } from '../sdk/tool.ts';
import type { Command, Exit } from '../sdk/workspace.ts';
import { hintAtHelm } from './hints.ts';
import type { HelmJob } from './job.ts';
import type { ReleaseName } from './releases.ts';

export const HELM: Tool = { program: 'helm', askVersion: (file, ask) => ask(file, ['version', '--short']) };

/** What every step of a run works with. */
export interface Session extends OpenedCluster<ReleaseName> {
  job: HelmJob;
  run: Run;
}

/** Enough to act on any one cluster, a former one included. */
export type ClusterSession = Pick<Session, 'job' | 'cluster' | 'run'>;

/** Releases are read from Secrets, so Helm must keep them there. */
export function variablesOf({ env }: HelmJob): EnvChanges {
  return { ...env, HELM_DRIVER: 'secret' };
}

/** Throws a `Refusal` if it fails. */
export async function runHelm(
  args: string[],
  { cluster, run }: ClusterSession,
  command: Partial<Pick<Command, 'env' | 'cwd' | 'stdout'>> = {},
): Promise<void> {
  const exit = await run.run({ file: 'helm', args, env: cluster.env, ...command });
  if (exit.exitCode !== 0) throw new Refusal('invalid', helmFailed(`helm ${args[0] ?? ''}`, exit));
}

export function helmFailed(subject: string, exit: Exit): Problem {
  return { code: 'helm_failed', message: `${subject} ${describeExit(exit)}`, hint: hintAtHelm(exit.tail) };
}
