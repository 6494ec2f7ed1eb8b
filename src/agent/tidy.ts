import { join } from 'node:path';
import type { Gateway } from '../environments/runs/gateway.ts';
import { removeStaleTrees } from './tree-cache.ts';
import { listKept, removeKept } from './workspace/housekeeping.ts';

/** Removes what ended environments had installed, and sources not used for a day. */
export async function tidy(gateway: Gateway, directory: string): Promise<void> {
  await removeStaleTrees(join(directory, 'trees'));
  const { environments } = await listKept(directory);
  if (environments.length > 0) await removeKept(directory, await gateway.over({ runs: [], environments }));
}
