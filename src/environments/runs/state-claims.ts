import type { Queries } from '../../db/database.ts';
import type { StateClaim } from '../../grains/run.ts';
import type { Store } from '../yard.ts';
import type { ClaimedRun } from './claim.ts';
import { stateInUse, type StateUser } from './state-in-use.ts';
import { checkUnclaimedStates } from './unclaimed-states.ts';

/** Replaces the grain's claim. One that it already holds stays good when a shared claim joins it. */
export async function claimState(store: Store, run: ClaimedRun, claim: StateClaim): Promise<void> {
  const { prisma } = store.db;
  const { keys } = claim;
  const where = { environmentId: run.environmentId, path: run.grain };
  const isHeld = (await prisma.grain.count({ where: { ...where, stateKeys: { hasSome: keys } } })) > 0;
  if (!isHeld) await checkUnclaimedStates(store, run, claim);

  await prisma.$transaction(async (tx) => {
    for (const key of keys.toSorted())
      await tx.$executeRaw`SELECT pg_advisory_xact_lock(hashtextextended(${key}, 0))`;
    const rival = isHeld || claim.isShared ? undefined : await findRival(tx, run, keys);
    if (rival) throw stateInUse(rival, run);
    await tx.grain.updateMany({
      where: { ...where, runs: { some: { id: run.id, status: 'running' } } },
      data: { stateKeys: keys },
    });
  });
}

/** A claim lapses when its grain is destroyed or its environment ends, and no process of it may still be at work. */
async function findRival(tx: Queries, run: ClaimedRun, keys: string[]): Promise<StateUser | undefined> {
  const [rival] = await tx.$queryRaw<StateUser[]>`
    SELECT e.id AS "environmentId", g.path AS "grainPath", e.name AS "environmentName", e.space_id AS "spaceId"
    FROM grains g JOIN environments e ON e.id = g.environment_id
    WHERE g.state_keys && ${keys}::text[] AND (e.id, g.path) <> (${run.environmentId}, ${run.grain})
      AND ((e.ended_at IS NULL AND g.status <> 'destroyed') OR EXISTS (
        SELECT FROM runs r WHERE r.environment_id = e.id AND r.grain_path = g.path
          AND (r.status = 'running' OR r.quiet_at > clock_timestamp())))
    ORDER BY e.started_at LIMIT 1`;
  return rival;
}
