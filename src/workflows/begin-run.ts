import type { Queries } from '../db/database.ts';
import { isDatabaseUnavailable } from '../db/errors.ts';
import { Prisma, type WorkflowRun } from '../db/generated/client.ts';
import { stopWorkflow } from '../environments/commands/cancel.ts';
import { startLaunch } from '../environments/commands/create.ts';
import type { DatabaseContext } from '../environments/context.ts';
import { seal } from '../environments/model/sealed.ts';
import { BEING_CHANGED, hasEnded } from '../environments/status.ts';
import {
  changeEnvironment,
  type LockedEnvironment,
  rememberSecrets,
  withEnvironment,
} from '../environments/store/lock.ts';
import { listOpen } from '../environments/store/operations.ts';
import { type Problem, problemOf, Refusal } from '../problem.ts';
import { type Bound, ENVIRONMENT_ENDED, mayFollowEnd, readBound } from './bound-environment.ts';

export const LONGEST_WAIT_MINUTES = 24 * 60;

const RUNS_A_SWEEP = 200;

export function deadlineAfter(minutes: number): Date {
  return new Date(Date.now() + minutes * 60_000);
}

/** Starts the run's launch with its environment as that is now, unless the environment is being changed or a policy holds the run. */
export async function beginRun(locked: LockedEnvironment, run: WorkflowRun, launchId: string): Promise<void> {
  const { tx, keyring, environment } = locked;
  if (environment.settings.hold) return;
  const bound = run.scope === 'space' ? undefined : await holdBound(locked, run);
  if (bound === 'busy') return;
  if (bound && 'code' in bound) return stopWorkflow(locked, bound);
  await tx.workflowRun.updateMany({
    where: { environmentId: run.environmentId },
    data: {
      begunAt: new Date(),
      deadline: deadlineAfter(run.timeoutMinutes),
      bound: bound && seal(keyring, 'bound', bound.values),
    },
  });
  // The run may come across them on the environment's hosts.
  await rememberSecrets(locked, bound?.secrets ?? []);
  await startLaunch(locked, launchId);
}

/** No change of the environment begins until this transaction ends. A problem says why the run can never start. */
async function holdBound(
  { tx, keyring }: LockedEnvironment,
  run: WorkflowRun,
): Promise<Bound | Problem | 'busy'> {
  const { boundEnvironmentId: environmentId, grainPath, resourceId: id } = run;
  if (environmentId === null) return ENVIRONMENT_ENDED;
  // Whoever has its lock may be waiting for one that this transaction holds, so this one must not wait.
  const idle = await tx.$executeRaw`
    SELECT FROM environments WHERE id = ${environmentId} AND status <> ALL (${BEING_CHANGED}::environment_status[])
    FOR SHARE SKIP LOCKED`;
  if (idle === 0) return 'busy';
  const resource = grainPath === null || id === null ? undefined : { grainPath, id };
  try {
    const bound = await readBound(tx, keyring, { environmentId, resource }, run, run.resourceTypes);
    return hasEnded(bound.status) && !mayFollowEnd(run.event) ? ENVIRONMENT_ENDED : bound;
  } catch (error) {
    if (error instanceof Refusal) return problemOf(error);
    throw error;
  }
}

interface DueRun {
  id: string;
  isLate: boolean;
  isPastEnd: boolean | null;
}

/** The runs that are out of time by the database's clock, or whose wait is over. */
export function findDueRuns(queries: Queries, only?: string): Promise<DueRun[]> {
  const isLate = Prisma.sql`least(w.deadline, e.scheduled_end_at) <= statement_timestamp()`;
  return queries.$queryRaw`
    SELECT e.id, ${isLate} AS "isLate", e.scheduled_end_at <= statement_timestamp() AS "isPastEnd"
    FROM environments e JOIN workflow_runs w ON w.environment_id = e.id
    LEFT JOIN environments b ON b.id = w.bound_environment_id
    WHERE e.status = 'in_progress' AND NOT e.runs_held AND e.settings::json ->> 'isCancelled' IS NULL
      AND e.settings::json -> 'hold' IS NULL
      AND (${isLate} OR (w.begun_at IS NULL AND coalesce(b.status <> ALL (${BEING_CHANGED}::environment_status[]), true)))
      ${only === undefined ? Prisma.empty : Prisma.sql`AND e.id = ${only}`}
    ORDER BY e.started_at LIMIT ${RUNS_A_SWEEP}`;
}

/** For the sweep. */
export function beginOrStopRun(context: DatabaseContext, id: string): Promise<void> {
  return withEnvironment(context, id, beginOrStop);
}

/**
 * Begins a new run that found its environment idle but locked, as it is for a moment whenever the scheduler looks at it.
 * This transaction can wait for that lock, since it holds no other yet. After a longer wait the run is left for the sweep.
 */
export async function beginOnceUnlocked(
  { db, keyring }: DatabaseContext,
  id: string,
  boundId: string,
): Promise<void> {
  try {
    if ((await findDueRuns(db.prisma, id)).length === 0) return;
    await db.prisma.$transaction(async (tx) => {
      await tx.$executeRaw`SET LOCAL lock_timeout = '1s'`;
      await tx.$executeRaw`SELECT FROM environments WHERE id = ${boundId} FOR SHARE`;
      await changeEnvironment(tx, keyring, id, beginOrStop);
    });
  } catch (error) {
    if (!isDatabaseUnavailable(error)) throw error;
  }
}

/** It looks again under the lock, since another server may have come first. */
async function beginOrStop(locked: LockedEnvironment): Promise<void> {
  const { id } = locked.environment;
  const [due] = await findDueRuns(locked.tx, id);
  const [launch] = await listOpen(locked.tx, id);
  if (!due || !launch) return;
  const run = await locked.tx.workflowRun.findUniqueOrThrow({ where: { environmentId: id } });
  await (due.isLate ? stopWorkflow(locked, describeLateness(due, run)) : beginRun(locked, run, launch.id));
}

function describeLateness({ isPastEnd }: DueRun, { begunAt, timeoutMinutes }: WorkflowRun): Problem {
  const code = 'workflow_timed_out';
  if (isPastEnd) {
    const hint = 'Give a longer "duration", or none. The blueprint\'s policy may set one too.';
    return { code, message: 'The run was stopped at its scheduled end.', hint };
  }
  return begunAt
    ? {
        code,
        message: `The run was stopped at its timeout of ${String(timeoutMinutes)} minutes.`,
        hint: 'If it needs longer, raise "timeout" under "workflow".',
      }
    : {
        code,
        message: `The run never started, because its environment was being changed for ${String(LONGEST_WAIT_MINUTES / 60)} hours.`,
        hint: 'See what the environment waits for, such as an approval. Then run the workflow again.',
      };
}
