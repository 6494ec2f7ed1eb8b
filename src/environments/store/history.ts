import type { Queries } from '../../db/database.ts';
import type { Operation, OperationStep } from '../../db/generated/client.ts';
import type { Change } from '../../protocol/messages.ts';
import { CHANGING } from '../model/operations.ts';

export interface StepHistory extends Pick<
  OperationStep,
  'status' | 'effect' | 'skipped' | 'unwanted' | 'tookEffect' | 'findings'
> {
  path: string;
  /** The grain's name before the operation, if that renames it. */
  formerPath: string | null;
  isAwaiting: boolean;
  hasRun: boolean;
  /** What its runs changed, and one more than was asked for if there are more. */
  changes: Change[];
}

/** An operation's steps. A nested blueprint's entry and exit change nothing themselves, and are left out. */
export function listStepHistory(
  queries: Queries,
  { id, environmentId, revisionBefore }: Pick<Operation, 'id' | 'environmentId' | 'revisionBefore'>,
  mostChanges: number,
): Promise<StepHistory[]> {
  return queries.$queryRaw`
    SELECT grain_path AS path, s.status::text, effect::text, s.skipped, s.unwanted, took_effect AS "tookEffect", findings,
      (SELECT nullif(path, grain_path) FROM revision_grains
       WHERE environment_id = ${environmentId} AND revision = ${revisionBefore} AND key = grain_key) AS "formerPath",
      EXISTS (SELECT FROM approvals WHERE operation_id = ${id} AND grain_key = s.grain_key AND status = 'pending') AS "isAwaiting",
      EXISTS (SELECT FROM runs WHERE operation_id = ${id} AND grain_key = s.grain_key) AS "hasRun",
      to_json(ARRAY(
        SELECT json_build_object('target', target, 'summary', summary) FROM runs r JOIN changes c ON run_id = r.id
        WHERE r.operation_id = s.operation_id AND r.grain_key = s.grain_key ORDER BY c.id LIMIT ${mostChanges + 1})) AS changes
    FROM operation_steps s JOIN grains g ON g.environment_id = ${environmentId} AND key = grain_key
    WHERE operation_id = ${id} AND kind <> 'blueprint' ORDER BY position`;
}

/** Of these operations, the drift checks that have found something. */
export async function findDrifted(queries: Queries, ids: string[]): Promise<Set<string>> {
  const rows = await queries.operationStep.groupBy({
    by: ['operationId'],
    // A step's effect is only what is expected until its run has reported.
    where: { operationId: { in: ids }, action: 'drift_check', effect: 'change', findings: { not: null } },
  });
  return new Set(rows.map(({ operationId }) => operationId));
}

/** The revisions that were deployed on all hosts and with all tasks. A retry may complete one whose own operation failed. */
export async function findWholeRevisions(queries: Queries, environmentId: string): Promise<Set<number>> {
  const rows = await queries.$queryRaw<{ number: number }[]>`
    SELECT DISTINCT revision_after AS number FROM operations
    WHERE environment_id = ${environmentId} AND kind::text = ANY (${CHANGING}::text[]) AND status = 'succeeded'
      AND json_typeof(coalesce(options::json -> 'limit', options::json -> 'tags', options::json -> 'skip_tags')) IS NULL`;
  return new Set(rows.map(({ number }) => number));
}
