import type { Queries } from '../../db/database.ts';
import { Prisma, type RunPhase } from '../../db/generated/client.ts';
import type { Problem } from '../../problem.ts';
import { isStopping } from '../status.ts';
import type { LockedEnvironment } from './lock.ts';

export const PIN_TASK = 'pin_sources';

/** The phases of the runs that change what counts as deployed, and the same as a list in SQL. */
export const DEPLOYING: RunPhase[] = ['plan', 'deploy', 'destroy'];
export const DEPLOYING_PHASES = Prisma.raw(`('${DEPLOYING.join("', '")}')`);

export interface RunRef {
  id: string;
  environmentId: string;
}

/** The error of a step whose run was cancelled, as it is stored. There is none when the environment's end has stopped it. */
export function cancelledError({
  environment: { status, mode, settings },
}: LockedEnvironment): string | undefined {
  if (isStopping(status) || settings.stopReason) return undefined;
  const deploys = mode === 'change' && status !== 'terminating' && status !== 'in_progress';
  const hint = deploys ? 'Reconcile the environment to deploy it again, or end it.' : undefined;
  return JSON.stringify({ code: 'cancelled', message: 'Its run was cancelled.', hint } satisfies Problem);
}

/** Holds for a run `r` while an interrupted run's processes may still be at work on its grain. A destroy waits for any grain's, and nothing overlaps an action. */
export const AWAITS_STOP = Prisma.sql`EXISTS (
  SELECT FROM runs o WHERE o.environment_id = r.environment_id AND o.stopped_by > clock_timestamp()
    AND (o.grain_key = r.grain_key OR r.phase IN ('destroy', 'action') OR o.phase = 'action'))`;

export type NewRun = Omit<Prisma.RunCreateManyInput, 'environmentId' | 'operationId' | 'attempt'>;

/** Holds for a run `r` unless a destroy has since removed what it deployed. Its grain may have come back after that. */
export const SINCE_DESTROY = Prisma.sql`NOT EXISTS (
  SELECT FROM runs d WHERE d.environment_id = r.environment_id AND d.grain_key = r.grain_key
    AND d.phase = 'destroy' AND d.status = 'succeeded' AND d.serial >= r.serial)`;

/** For `saveSteps`, which stores new runs in the same statement as their steps. */
export function insertionOf({ environment }: LockedEnvironment, runs: NewRun[]): Prisma.Sql {
  return Prisma.sql`
    INSERT INTO runs (
      environment_id, operation_id, id, grain_key, grain_path, revision, phase, attempt, status, agent, fallback_for, priority,
      needs, commit, pinned, retries_left, not_before, grace_seconds, spec, error, warnings, queued_at, finished_at)
    SELECT ${environment.id}, ${environment.operationId}, id, "grainKey", "grainPath", revision, phase,
      (SELECT coalesce(max(attempt), 0) + 1 FROM runs
       WHERE environment_id = ${environment.id} AND grain_key = run."grainKey" AND phase = run.phase),
      coalesce(status, 'queued'), agent, "fallbackFor", priority, needs, commit, coalesce(pinned, true),
      coalesce("retriesLeft", 0), "notBefore", coalesce("graceSeconds", 0), spec, error, coalesce(warnings, '[]'),
      clock_timestamp(), CASE status WHEN 'failed' THEN clock_timestamp() END
    FROM json_to_recordset(${JSON.stringify(runs)}::json) AS run(
      id text, "grainKey" text, "grainPath" text, revision int, phase run_phase, status run_status, agent text,
      "fallbackFor" text, priority int, needs text, commit text, pinned boolean, "retriesLeft" int,
      "notBefore" timestamptz, "graceSeconds" int, spec text, error text, warnings text)`;
}

/** Closes the queued runs, and gives their grains' keys. Asks the running ones to stop; their agents report when they have. */
export async function cancelRuns(
  { tx, environment, events, topics }: LockedEnvironment,
  only?: string,
): Promise<string[]> {
  const runs = await tx.$queryRaw<
    { runId: string; key: string; path: string; phase: RunPhase; closed: boolean }[]
  >`
    UPDATE runs SET
      cancel_requested = true,
      status = CASE status WHEN 'queued' THEN 'cancelled' ELSE status END,
      finished_at = CASE status WHEN 'queued' THEN clock_timestamp() END,
      spec = CASE status WHEN 'running' THEN spec END
    WHERE environment_id = ${environment.id} AND status IN ('queued', 'running') AND id = coalesce(${only ?? null}, id)
    RETURNING id AS "runId", grain_key AS key, grain_path AS path, phase::text, status = 'cancelled' AS closed`;
  for (const { closed, runId, path, phase } of runs) {
    topics.push(`${closed ? 'log' : 'cancel'}:${runId}`);
    if (closed) events.push({ type: 'run', runId, path, phase, status: 'cancelled' });
  }
  return runs.flatMap(({ key, closed }) => (closed ? [key] : []));
}

export interface QueuedRun {
  agent: string;
  needs: string | null;
  pinned: boolean;
  /** Null once the back-off is over. */
  notBefore: Date | null;
  awaitsStop: boolean;
  isHeld?: boolean;
}

export function loadQueuedRuns(queries: Queries, ids: string[]): Promise<(QueuedRun & { id: string })[]> {
  return queries.$queryRaw`
    SELECT id, agent, needs, pinned, CASE WHEN not_before > now() THEN not_before END AS "notBefore",
      ${AWAITS_STOP} AS "awaitsStop", (SELECT runs_held FROM environments WHERE id = r.environment_id) AS "isHeld"
    FROM runs r WHERE id = ANY(${ids}::text[]) AND status = 'queued'`;
}
