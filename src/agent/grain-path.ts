import { isAbsolute } from 'node:path';
import { Refusal } from '../problem.ts';
import type { RunContext } from './run-context.ts';
import { workspacePathOf } from './workspace/layout.ts';
import type { OpenWorkspace } from './workspace/workspace.ts';

// Terraform replaces a resource whose trigger holds an absolute path when that path changes. So the path of a grain
// that keeps state is stored by its first run. For a grain from before paths were stored, only a directory's name is.

export async function findGrainPath(
  { api, assignment, lease, runtime }: RunContext,
  keepsState: boolean,
): Promise<string> {
  const local = workspacePathOf(runtime.directory, assignment.environmentId, assignment.stateName);
  if (!keepsState) return local;
  if (assignment.workspacePath === undefined && !assignment.spec.dryRun)
    await lease.retry(() => api.report({ workspacePath: local }));
  return assignment.workspacePath ?? local;
}

/** Gives the run the paths of the grain's earlier runs, also on an agent with another data directory. */
export async function keepGrainPath(
  { api, assignment, lease }: RunContext,
  workspace: OpenWorkspace,
  path: string,
): Promise<void> {
  if (!isAbsolute(path)) return;
  const { sources, directories } = assignment.spec;
  // Checkouts are numbered as they are made, and the number of the main one must not depend on the others.
  if (sources[0] && directories.length > 0) await workspace.checkout(sources[0]);
  if ((await workspace.showAt(path)) || assignment.phase === 'destroy') return;
  if (!(await lease.retry(() => api.loadState()))?.includes(path)) return;
  throw new Refusal('invalid', {
    code: 'workspace_path_unavailable',
    message: `The grain's state holds the path ${path}, which this agent cannot provide. Going on could replace resources.`,
    hint: "Give the agent the data directory that this path is in, or let the agent's user create the path.",
  });
}
