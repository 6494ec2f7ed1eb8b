import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { isFree } from '../file-lock.ts';
import { kinds } from '../grains/kinds.ts';
import type { AgentApi } from '../protocol/api.ts';
import type { AgentRuntime } from './runtime.ts';
import { SOCKET_SUFFIX } from './workspace/accept-connection.ts';
import { evictUnused } from './workspace/evict.ts';
import { emptyTrash, listKept, removeKept, removeOldFiles } from './workspace/housekeeping.ts';
import { directoryOf, layoutOf, scratchOf } from './workspace/layout.ts';
import { listOccupants, occupy } from './workspace/occupancy.ts';
import { isOpen } from './workspace/workspace.ts';

const POLL_MS = 250;

/**
 * Goes through the workspaces of closed runs, which a crash or a lost lease left. Their state is stored first, and
 * again until their processes are gone. Only then are they removed, and what waits for them goes on.
 */
export async function rescueAbandoned(
  api: Pick<AgentApi, 'findFinished' | 'recover'>,
  runtime: AgentRuntime,
  inHand: ReadonlySet<string>,
): Promise<void> {
  const found = (await listKept(runtime.directory)).runs.filter((id) => !inHand.has(id));
  if (found.length === 0) return;
  const { runs } = await api.findFinished({ runs: found, environments: [] });
  const rescues = runs.map((id) => rescue(api, runtime, id));
  // One that fails must not hold up the others.
  await Promise.allSettled(rescues);
  await Promise.all(rescues);
}

/** For a run that was given up. If its workspace is gone, an empty one has the rescue report that its processes are too. */
export function leaveForRescue({ directory }: AgentRuntime, runId: string): void {
  try {
    if (![...listOccupants(directory).values()].includes(runId)) occupy(directory, runId, runId);
  } catch {
    // The server then waits until they must have stopped.
  }
}

/** Before a run takes its grain's directory: rescues what an earlier run left there, and waits for that run's processes. */
export async function clearWorkspace(
  api: Pick<AgentApi, 'recover'>,
  runtime: AgentRuntime,
  name: string,
  signal: AbortSignal,
): Promise<void> {
  const findOccupant = (): string | undefined => listOccupants(runtime.directory).get(name);
  for (let runId = findOccupant(); runId !== undefined; runId = findOccupant()) {
    if (!isOpen(runId)) await rescue(api, runtime, runId);
    if (findOccupant() !== undefined) await delay(POLL_MS, undefined, { signal });
  }
}

async function rescue(api: Pick<AgentApi, 'recover'>, runtime: AgentRuntime, runId: string): Promise<void> {
  const directory = directoryOf(layoutOf(runtime.directory).runs, runId);
  const processesStopped = await isFree(directory, runtime.env);
  let state: string | undefined;
  for (const kind of kinds.values())
    if ('rescue' in kind) state ??= await kind.rescue?.(scratchOf(directory));
  await api.recover({ runId, state, processesStopped });
  if (processesStopped) await removeKept(runtime.directory, { runs: [runId], environments: [] });
}

const DAY_MS = 24 * 60 * 60 * 1000;

/** Removes what ended environments had installed, sources and sockets not used for a day, and downloads not used for long. */
export async function tidy(
  api: AgentApi,
  { directory, env }: AgentRuntime,
  keepCacheDays: number,
): Promise<void> {
  await removeOldFiles(join(directory, 'trees'), '', Date.now() - DAY_MS);
  await removeOldFiles(directory, SOCKET_SUFFIX, Date.now() - DAY_MS);
  const { environments } = await listKept(directory);
  if (environments.length > 0)
    await removeKept(directory, await api.findFinished({ runs: [], environments }));
  if (keepCacheDays > 0) await evictUnused(directory, env, Date.now() - keepCacheDays * DAY_MS);
  await emptyTrash(directory);
}
