import type { Queries } from '../../db/database.ts';
import type { Operation, OperationStep } from '../../db/generated/client.ts';
import type { Change } from '../../protocol/messages.ts';

export interface StepHistory extends Pick<
  OperationStep,
  'status' | 'effect' | 'skipped' | 'unwanted' | 'tookEffect' | 'findings'
> {
  path: string;
  /** The grain's name before the operation, if that renames it. */
  formerPath: string | null;
  isAwaiting: boolean;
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
      to_json(ARRAY(
        SELECT json_build_object('target', target, 'summary', summary) FROM runs r JOIN changes c ON run_id = r.id
        WHERE r.operation_id = s.operation_id AND r.grain_key = s.grain_key ORDER BY c.id LIMIT ${mostChanges + 1})) AS changes
    FROM operation_steps s JOIN grains g ON g.environment_id = ${environmentId} AND key = grain_key
    WHERE operation_id = ${id} AND kind <> 'blueprint' ORDER BY position`;
}
