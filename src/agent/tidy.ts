import { join } from 'node:path';
import type { Gateway } from '../environments/runs/gateway.ts';
import { removeStaleTrees } from './tree-cache.ts';
import { listKept, removeKept } from './workspace/housekeeping.ts';

/** Removes the workspaces that a crash left, what ended environments had installed, and sources not used for a day. */
export async function tidy(gateway: Gateway, directory: string): Promise<void> {
  await removeStaleTrees(join(directory, 'trees'));
  const kept = await listKept(directory);
  if (kept.runs.length + kept.environments.length > 0) await removeKept(directory, await gateway.over(kept));
}
