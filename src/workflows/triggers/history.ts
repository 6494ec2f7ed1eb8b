import type { EnabledWorkflow } from '../../catalog/enabled-workflows.ts';
import type { Queries } from '../../db/database.ts';
import type { Problem } from '../../problem.ts';

/** One time that a workflow ran on an environment, or was triggered and did not. */
export interface Occurrence {
  at: Date;
  endedAt: Date | null;
  /** `manual`, `cron`, or an event's name. */
  cause: string;
  status: 'waiting' | 'in_progress' | 'succeeded' | 'failed' | 'skipped' | 'not_started';
  runId: string | null;
  grainPath: string | null;
  resourceId: string | null;
  /** Why there is no run. */
  problem: Problem | null;
}

/** The latest, newest first. */
export function listOccurrences(
  queries: Queries,
  environmentId: string,
  { key, name, repository }: EnabledWorkflow,
  count: number,
): Promise<Occurrence[]> {
  return queries.$queryRaw`
    (SELECT e.started_at AS at, e.ended_at AS "endedAt", coalesce(w.event, w.trigger::text) AS cause,
       CASE WHEN e.status = 'in_progress' AND w.begun_at IS NULL THEN 'waiting' ELSE e.status::text END AS status,
       e.id AS "runId", grain_path AS "grainPath", resource_id AS "resourceId", NULL::json AS problem
     FROM workflow_runs w JOIN environments e ON e.id = w.environment_id
     WHERE bound_environment_id = ${environmentId} AND blueprint_name = ${name} AND repository_name = ${repository}
     ORDER BY at DESC LIMIT ${count})
    UNION ALL
    (SELECT at, NULL, cause, CASE f.status WHEN 'pending' THEN 'waiting' WHEN 'failed' THEN 'not_started' ELSE 'skipped' END,
       NULL, grain_path, resource_id, problem::json
     FROM firings f WHERE environment_id = ${environmentId} AND workflow = ${key} AND f.status <> 'started'
     ORDER BY serial DESC LIMIT ${count})
    ORDER BY at DESC LIMIT ${count}`;
}
