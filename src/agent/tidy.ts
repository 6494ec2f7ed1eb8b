import { join } from 'node:path';
import type { Gateway } from '../environments/runs/gateway.ts';
import type { Site } from './site.ts';
import { evictUnused } from './workspace/evict.ts';
import { emptyTrash, listKept, removeKept, removeOldFiles } from './workspace/housekeeping.ts';
import { SOCKET_SUFFIX } from './workspace/meet.ts';

const DAY_MS = 24 * 60 * 60 * 1000;

/** Removes what ended environments had installed, sources and sockets not used for a day, and downloads not used for long. */
export async function tidy(gateway: Gateway, { directory, env }: Site, keepCacheDays: number): Promise<void> {
  await removeOldFiles(join(directory, 'trees'), '', Date.now() - DAY_MS);
  await removeOldFiles(directory, SOCKET_SUFFIX, Date.now() - DAY_MS);
  const { environments } = await listKept(directory);
  if (environments.length > 0) await removeKept(directory, await gateway.over({ runs: [], environments }));
  if (keepCacheDays > 0) await evictUnused(directory, env, Date.now() - keepCacheDays * DAY_MS);
  await emptyTrash(directory);
}
