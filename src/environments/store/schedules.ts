import type { CronSchedule } from '../../blueprint/cron.ts';
import type { Queries } from '../../db/database.ts';
import { Prisma, type Schedule } from '../../db/generated/client.ts';
import { OPERABLE } from '../status.ts';
import type { LockedEnvironment } from './lock.ts';

/** The part of a schedule's id that makes it the environment's drift check. */
export const DRIFT_SCHEDULE = { grainKey: '', action: '' };

/** Holds for the schedule of an attached workflow. */
export const IS_FOR_WORKFLOW = Prisma.sql`(grain_key = '' AND action <> '')`;

/** Gives each scheduled action of a deployed grain its row. A schedule that has not changed stays due when it was. */
export async function syncActionSchedules({ tx, environment: { id } }: LockedEnvironment): Promise<void> {
  await tx.$executeRaw`
    WITH declared AS (
      SELECT g.key, s.* FROM grains g
      JOIN revision_grains d ON d.environment_id = g.environment_id AND d.revision = g.revision AND d.key = g.key,
        json_to_recordset(d.schedules::json) AS s(action text, cron text, timezone text)
      WHERE g.environment_id = ${id} AND d.schedules IS NOT NULL AND g.scope IS NOT NULL AND g.status <> 'destroy_failed'),
    dropped AS (
      DELETE FROM schedules WHERE environment_id = ${id} AND grain_key <> ${DRIFT_SCHEDULE.grainKey}
        AND (grain_key, action) NOT IN (SELECT key, action FROM declared))
    INSERT INTO schedules (environment_id, grain_key, action, cron, timezone) SELECT ${id}, * FROM declared
    ON CONFLICT (environment_id, grain_key, action) DO UPDATE SET cron = excluded.cron, timezone = excluded.timezone, due_at = NULL
    WHERE (schedules.cron, schedules.timezone) <> (excluded.cron, excluded.timezone)`;
}

/** Null turns it off. Saving the same one again leaves it due when it was. */
export async function saveDriftSchedule(
  { tx, environment }: LockedEnvironment,
  schedule: CronSchedule | null,
): Promise<void> {
  const where = { environmentId: environment.id, ...DRIFT_SCHEDULE };
  await tx.schedule.deleteMany({
    where: { ...where, ...(schedule && { NOT: { ...schedule, isHeld: false } }) },
  });
  if (schedule) await tx.schedule.createMany({ data: { ...where, ...schedule }, skipDuplicates: true });
}

/** The actions and drift checks whose time has come by the database's clock, or has yet to be worked out. */
export function findDueSchedules(queries: Queries, only?: string): Promise<(Schedule & { now: Date })[]> {
  return queries.$queryRaw`
    SELECT environment_id AS "environmentId", grain_key AS "grainKey", action, cron, timezone, due_at AS "dueAt",
      s.operation_id AS "operationId", is_held AS "isHeld", statement_timestamp() AS now
    FROM schedules s JOIN environments e ON e.id = environment_id
    WHERE (due_at IS NULL OR due_at <= statement_timestamp()) AND NOT is_held AND NOT ${IS_FOR_WORKFLOW}
      AND e.status = ANY (${OPERABLE}::environment_status[]) ${only === undefined ? Prisma.empty : Prisma.sql`AND e.id = ${only}`}
    ORDER BY due_at`;
}
