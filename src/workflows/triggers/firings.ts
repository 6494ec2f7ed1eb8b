import type { WorkflowEvent } from '../../blueprint/workflow.ts';
import type { Queries } from '../../db/database.ts';
import { type Firing, Prisma } from '../../db/generated/client.ts';
import { FIRINGS_DUE, notification } from '../../db/notifications.ts';
import type { Problem } from '../../problem.ts';
import type { RunTarget } from '../bound-environment.ts';

// A firing is stored in the transaction that uses up its cause: a schedule's time, or an event. Its run is started
// later, under the firing's id as an idempotency key. So no crash loses a run, and no second server repeats one.

/** Until then no other server takes a claimed firing. One that does finds the same run. */
const CLAIM_SECONDS = 10;
const REMOVED_A_PASS = 20_000;
const KEPT_DAYS = 30;

export interface NewFiring extends Pick<Firing, 'environmentId' | 'workflow'> {
  cause: 'cron' | WorkflowEvent;
  depth: number;
  /** Why it starts no run. */
  skippedFor?: Problem;
}

export async function recordFirings(tx: Queries, firings: NewFiring[]): Promise<void> {
  if (firings.length === 0) return;
  const rows = firings.map(({ skippedFor, ...firing }) => ({
    ...firing,
    problem: JSON.stringify(skippedFor),
  }));
  await tx.$executeRaw(Prisma.sql`
    WITH recorded AS (
      INSERT INTO firings (id, environment_id, workflow, cause, depth, problem, status, due_at)
      SELECT gen_random_uuid(), f.*, CASE WHEN problem IS NULL THEN 'pending' ELSE 'skipped' END::firing_status,
        CASE WHEN problem IS NULL THEN date_trunc('milliseconds', now()) END
      FROM json_to_recordset(${JSON.stringify(rows)}::json)
        AS f("environmentId" text, workflow text, cause text, depth int, problem text))
    ${notification([FIRINGS_DUE])}`);
}

/** The oldest firing whose environment is not being changed, so that its run gets the values that the change leaves. */
export async function claimFiring(queries: Queries, except: string[]): Promise<Firing | undefined> {
  const [firing] = await queries.$queryRaw<Firing[]>`
    UPDATE firings SET due_at = now() + make_interval(secs => ${CLAIM_SECONDS}) WHERE id = (
      SELECT id FROM firings f
      WHERE due_at <= now() AND id <> ALL (${except}::text[])
        AND (SELECT status FROM environments WHERE id = f.environment_id) NOT IN ('launching', 'updating', 'cancelling', 'terminating')
      ORDER BY due_at LIMIT 1 FOR NO KEY UPDATE SKIP LOCKED)
    RETURNING id, serial, environment_id AS "environmentId", workflow, cause, depth, at, status::text, due_at AS "dueAt",
      grain_path AS "grainPath", resource_id AS "resourceId", run_id AS "runId", problem`;
  return firing;
}

export type Outcome =
  { status: 'started'; runId: string } | { status: 'skipped' | 'failed'; problem: Problem };

/** A run that has started outranks what a second server made of the same firing. */
export async function closeFiring(queries: Queries, id: string, outcome: Outcome): Promise<void> {
  const { status } = outcome;
  const result =
    status === 'started'
      ? { runId: outcome.runId, problem: null }
      : { problem: JSON.stringify(outcome.problem) };
  await queries.firing.updateMany({
    where: { id, status: status === 'started' ? undefined : 'pending' },
    data: { ...result, status, dueAt: null },
  });
}

/** Puts one firing for each resource in the place of one for the whole environment. */
export async function fanOut(
  tx: Queries,
  { id, environmentId, workflow, cause, depth, at }: Firing,
  resources: NonNullable<RunTarget['resource']>[],
): Promise<void> {
  const { count } = await tx.firing.deleteMany({ where: { id, status: 'pending' } });
  if (count === 0) return;
  const shared = { environmentId, workflow, cause, depth, at, dueAt: at };
  await tx.firing.createMany({
    data: resources.map(({ grainPath, id: resourceId }, index) => ({
      ...shared,
      grainPath,
      resourceId,
      id: `${id}-${String(index)}`,
    })),
  });
}

export async function removeOldFirings(queries: Queries): Promise<void> {
  await queries.$executeRaw`
    DELETE FROM firings WHERE id IN (
      SELECT id FROM firings WHERE at < now() - make_interval(days => ${KEPT_DAYS}) AND status <> 'pending'
      LIMIT ${REMOVED_A_PASS} FOR UPDATE SKIP LOCKED)`;
}
