import { setTimeout as delay } from 'node:timers/promises';
import type { Gateway } from '../environments/runs/gateway.ts';
import { kinds } from '../grains/kinds.ts';
import type { Site } from './site.ts';
import { listKept, removeKept } from './workspace/housekeeping.ts';
import { directoryOf, layoutOf, scratchOf } from './workspace/layout.ts';
import { isFree } from './workspace/lock.ts';
import { listOccupants } from './workspace/occupancy.ts';
import { isOpen } from './workspace/workspace.ts';

const POLL_MS = 250;

/**
 * Goes through the workspaces of closed runs, which a crash or a lost lease left. Their state is stored first, and
 * again until their processes are gone. Only then are they removed, and what waits for them goes on.
 */
export async function rescueAbandoned(
  gateway: Gateway,
  site: Site,
  inHand: ReadonlySet<string>,
): Promise<void> {
  const found = (await listKept(site.directory)).runs.filter((id) => !inHand.has(id));
  if (found.length === 0) return;
  const { runs } = await gateway.over({ runs: found, environments: [] });
  const rescues = runs.map((id) => rescue(gateway, site, id));
  // One that fails must not hold up the others.
  await Promise.allSettled(rescues);
  await Promise.all(rescues);
}

/** Before a run takes its grain's directory: rescues what an earlier run left there, and waits for that run's processes. */
export async function clearWorkspace(
  gateway: Gateway,
  site: Site,
  name: string,
  signal: AbortSignal,
): Promise<void> {
  const findOccupant = (): string | undefined => listOccupants(site.directory).get(name);
  for (let runId = findOccupant(); runId !== undefined; runId = findOccupant()) {
    if (!isOpen(runId)) await rescue(gateway, site, runId);
    if (findOccupant() !== undefined) await delay(POLL_MS, undefined, { signal });
  }
}

async function rescue(gateway: Gateway, site: Site, runId: string): Promise<void> {
  const directory = directoryOf(layoutOf(site.directory).runs, runId);
  const isQuiet = await isFree(directory, site.env);
  for (const kind of kinds.values()) {
    const state = 'rescue' in kind ? await kind.rescue?.(scratchOf(directory)) : undefined;
    if (state === undefined) continue;
    await gateway.saveState(runId, state);
    break;
  }
  if (!isQuiet) return;
  await gateway.reportQuiet(runId);
  await removeKept(site.directory, { runs: [runId], environments: [] });
}
