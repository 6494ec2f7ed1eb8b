import type { Queries } from '../../db/database.ts';
import { Prisma } from '../../db/generated/client.ts';
import { DEPLOYING_PHASES, SINCE_DESTROY } from './runs.ts';

const LOGS_A_PASS = 100;
const CHECKS_A_PASS = 500;
const ENVIRONMENTS_A_PASS = 20;

/** Zero keeps for ever. */
export interface Retention {
  keepLogDays: number;
  keepEnvironmentDays: number;
}

/** Removes one bounded batch of what is too old. Any number of servers may do so at once. */
export async function removeExpired(
  queries: Queries,
  { keepLogDays, keepEnvironmentDays }: Retention,
): Promise<void> {
  if (keepLogDays > 0) {
    await removeLogs(queries, keepLogDays);
    await removeScheduledChecks(queries, keepLogDays);
  }
  if (keepEnvironmentDays > 0) await removeEnvironments(queries, keepEnvironmentDays);
  await foldTallies(queries);
}

/** The last deploy or destroy of a grain that may still exist keeps its log, which tells what is out there. */
async function removeLogs(queries: Queries, days: number): Promise<void> {
  await queries.$executeRaw`
    WITH expired AS (
      SELECT r.id FROM runs r JOIN grains g ON g.environment_id = r.environment_id AND g.key = r.grain_key
      WHERE NOT r.log_removed AND r.finished_at < now() - make_interval(days => ${days})
        AND (r.phase NOT IN ${DEPLOYING_PHASES} OR ((g.status = 'destroyed' OR ${IS_OF_WORKFLOW}) AND NOT ${MAY_REMAIN}) OR EXISTS (
          SELECT FROM runs later
          WHERE later.environment_id = r.environment_id AND later.grain_key = r.grain_key
            AND later.phase IN ${DEPLOYING_PHASES} AND later.serial > r.serial))
      LIMIT ${LOGS_A_PASS} FOR NO KEY UPDATE OF r SKIP LOCKED),
    logs AS (DELETE FROM log_chunks WHERE run_id IN (SELECT id FROM expired)),
    tasks AS (DELETE FROM task_batches WHERE run_id IN (SELECT id FROM expired))
    UPDATE runs SET log_removed = true WHERE id IN (SELECT id FROM expired)`;
}

/** Months of them would bury the history. Each environment's latest check stays. */
async function removeScheduledChecks(queries: Queries, days: number): Promise<void> {
  await queries.$executeRaw`
    DELETE FROM operations WHERE id IN (
      SELECT id FROM operations o
      WHERE kind = 'drift_check' AND trigger = 'schedule' AND finished_at < now() - make_interval(days => ${days})
        AND EXISTS (SELECT FROM operations WHERE environment_id = o.environment_id AND serial > o.serial AND kind = 'drift_check')
      LIMIT ${CHECKS_A_PASS} FOR UPDATE SKIP LOCKED)`;
}

async function removeEnvironments(queries: Queries, days: number): Promise<void> {
  await queries.$executeRaw`
    WITH removed AS (DELETE FROM environments WHERE id IN (
      SELECT id FROM environments e
      WHERE status IN ('ended', 'succeeded', 'failed') AND ended_at < now() - make_interval(days => ${days}) AND ${TORN_DOWN}
      LIMIT ${ENVIRONMENTS_A_PASS} FOR UPDATE SKIP LOCKED) RETURNING space_id, is_workflow)
    INSERT INTO tallies (space_id, change) SELECT space_id, -count(*) FROM removed WHERE NOT is_workflow GROUP BY space_id`;
}

/** Leaves each space one row, so that adding them up stays quick. */
async function foldTallies(queries: Queries): Promise<void> {
  await queries.$executeRaw`
    WITH folded AS (
      DELETE FROM tallies WHERE id IN (
        SELECT t.id FROM tallies t JOIN spaces s ON s.id = t.space_id
        WHERE s.id IN (SELECT space_id FROM tallies GROUP BY space_id HAVING count(*) > 1)
        FOR KEY SHARE OF s SKIP LOCKED FOR UPDATE OF t SKIP LOCKED)
      RETURNING space_id, change)
    INSERT INTO tallies (space_id, change) SELECT space_id, sum(change) FROM folded GROUP BY space_id`;
}

/** A workflow's grain `g` is never torn down, so only its state tells of something that remains. */
const IS_OF_WORKFLOW = Prisma.sql`(SELECT is_workflow FROM environments WHERE id = g.environment_id)`;

/**
 * Holds for a grain `g` whose record may be the only one of things that still exist: teardown did not get to it, it
 * has state that no destroy has run on, as with `mode: no-termination`, or state came after its run had closed.
 */
export const MAY_REMAIN = Prisma.sql`((g.started AND g.status <> 'destroyed' AND NOT ${IS_OF_WORKFLOW}) OR EXISTS (
  SELECT FROM runs r JOIN states s ON s.run_id = r.id
  WHERE r.environment_id = g.environment_id AND r.grain_key = g.key AND (s.recovery OR ${SINCE_DESTROY})))`;

/** Holds for an environment `e` of which nothing may remain. */
export const TORN_DOWN = Prisma.sql`(e.operation_id IS NULL AND NOT EXISTS (SELECT FROM grains g WHERE g.environment_id = e.id AND ${MAY_REMAIN}))`;

/** Some of a space's environments of which something may remain. */
export async function findNotTornDown(queries: Queries, spaceId: number): Promise<string[]> {
  const rows = await queries.$queryRaw<{ id: string }[]>`
    SELECT id FROM environments e WHERE space_id = ${spaceId} AND NOT ${TORN_DOWN} LIMIT 10000`;
  return rows.map(({ id }) => id);
}

/** Waits for launches into the space, and keeps new ones out. A launch holds a share lock through its foreign key. */
export async function lockSpace(tx: Queries, id: number): Promise<void> {
  await tx.$executeRaw`SELECT FROM spaces WHERE id = ${id} FOR UPDATE`;
}
