import type { Queries } from '../../db/database.ts';
import type { ClaimedRun } from '../../runs/claim.ts';

/** The path that the grain's first run proposed. */
export async function settleWorkspacePath(
  queries: Queries,
  { environmentId, grain }: ClaimedRun,
  proposed: string,
): Promise<string> {
  const [{ path }] = await queries.$queryRaw<[{ path: string }]>`
    UPDATE grains SET workspace_path = coalesce(workspace_path, ${proposed})
    WHERE environment_id = ${environmentId} AND path = ${grain}
    RETURNING workspace_path AS path`;
  return path;
}
