import type { RunPhase } from '../../db/generated/enums.ts';
import type { Finished } from '../engine/decide.ts';
import type { Locked } from './lock.ts';

/** Closes the queued runs and asks the running ones to stop, or just one. Their agents report when they have. */
export async function cancelRuns(
  { tx, environment, events, topics }: Locked,
  only?: string,
): Promise<Finished[]> {
  const runs = await tx.$queryRaw<{ runId: string; path: string; phase: RunPhase; closed: boolean }[]>`
    UPDATE runs SET
      cancel_requested = true,
      status = CASE status WHEN 'queued' THEN 'cancelled' ELSE status END,
      finished_at = CASE status WHEN 'queued' THEN clock_timestamp() END,
      spec = CASE status WHEN 'running' THEN spec END
    WHERE environment_id = ${environment.id} AND status IN ('queued', 'running') AND id = coalesce(${only ?? null}, id)
    RETURNING id AS "runId", grain_path AS path, phase::text, status = 'cancelled' AS closed`;
  for (const { closed, ...run } of runs) {
    topics.push(`${closed ? 'log' : 'cancel'}:${run.runId}`);
    if (closed) events.push({ type: 'run', ...run, status: 'cancelled' });
  }
  return runs.flatMap(({ path, closed }) =>
    closed ? [{ type: 'finished', path, result: 'cancelled', started: false }] : [],
  );
}
