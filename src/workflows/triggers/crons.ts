import { nextTime } from '../../blueprint/cron.ts';
import type { Queries } from '../../db/database.ts';
import type { Schedule } from '../../db/generated/client.ts';
import { nextDue } from '../../environments/commands/schedules.ts';
import type { DatabaseContext } from '../../environments/context.ts';
import { OPERABLE } from '../../environments/status.ts';
import { IS_FOR_WORKFLOW } from '../../environments/store/schedules.ts';
import type { Problem } from '../../problem.ts';
import { recordFirings } from './firings.ts';

const SCHEDULES_A_PASS = 500;

const STILL_RUNNING: Problem = {
  code: 'previous_run_unfinished',
  message: "The workflow's previous run on this environment was still running or waiting.",
};

export type WorkflowSchedule = Pick<Schedule, 'environmentId' | 'grainKey' | 'action' | 'cron'>;

/** Records a firing for each schedule that is due, and starts nothing. The times that an outage has missed come to one. */
export async function fireCrons({ db }: DatabaseContext): Promise<void> {
  for (let count = SCHEDULES_A_PASS; count === SCHEDULES_A_PASS;)
    count = await db.prisma.$transaction(fireSome);
}

async function fireSome(tx: Queries): Promise<number> {
  // The lock on the environment keeps its end, which removes its schedules, from crossing with this.
  const due = await tx.$queryRaw<(WorkflowSchedule & { now: Date; isBusy: boolean })[]>`
    SELECT s.environment_id AS "environmentId", grain_key AS "grainKey", action, cron, statement_timestamp() AS now,
      (e.id, action) IN (
        SELECT environment_id, workflow FROM firings WHERE due_at IS NOT NULL
        UNION ALL SELECT bound_environment_id, repository_name || '/' || blueprint_name
        FROM environments run JOIN workflow_runs w ON w.environment_id = run.id
        WHERE run.status = 'in_progress' AND bound_environment_id IS NOT NULL) AS "isBusy"
    FROM schedules s JOIN environments e ON e.id = s.environment_id
    WHERE ${IS_FOR_WORKFLOW} AND due_at <= statement_timestamp() AND NOT is_held
      AND e.status = ANY (${OPERABLE}::environment_status[])
    ORDER BY due_at LIMIT ${SCHEDULES_A_PASS} FOR NO KEY UPDATE OF e, s SKIP LOCKED`;
  if (!due[0]) return 0;
  await tx.$executeRaw`
    UPDATE schedules s SET due_at = next."dueAt"
    FROM json_to_recordset(${JSON.stringify(withNextTimes(due, due[0].now))}::json)
      AS next("environmentId" text, "grainKey" text, action text, "dueAt" timestamptz)
    WHERE (s.environment_id, s.grain_key, s.action) = (next."environmentId", next."grainKey", next.action)`;
  await recordFirings(
    tx,
    due.map(({ environmentId, action: workflow, isBusy }) => ({
      ...{ environmentId, workflow, cause: 'cron', depth: 0 },
      skippedFor: isBusy ? STILL_RUNNING : undefined,
    })),
  );
  return due.length;
}

/** Thousands of environments share a few crons, so each cron is worked out once for a minute. */
export function withNextTimes<S extends WorkflowSchedule>(
  schedules: S[],
  now: Date,
): (S & { dueAt: Date | null })[] {
  const known = new Map<string, Date | null>();
  function earliest(crons: string, after: Date): Date | null {
    const key = `${after.toISOString().slice(0, 16)} ${crons}`;
    if (!known.has(key)) {
      const times = crons.split('\n').flatMap((cron) => nextTime({ cron, timezone: 'UTC' }, after) ?? []);
      known.set(key, times.sort((a, b) => a.getTime() - b.getTime())[0] ?? null);
    }
    return known.get(key) ?? null;
  }
  return schedules.map((schedule) => ({
    ...schedule,
    dueAt: nextDue(schedule, now, (after) => earliest(schedule.cron, after)),
  }));
}
