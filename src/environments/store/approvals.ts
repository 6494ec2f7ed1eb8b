import type { Finished } from '../engine/decide.ts';
import { newId } from '../model/graph.ts';
import type { ApprovalRequest } from '../planning/gates.ts';
import type { Locked } from './lock.ts';

export async function openApprovals(
  { tx, environment, events }: Locked,
  requests: (ApprovalRequest & { grainPath: string })[],
): Promise<void> {
  if (requests.length === 0) return;
  const now = new Date().toISOString();
  for (const { grainPath: path, name, message = null, users, groups, runId = null } of requests) {
    const id = newId();
    await tx.$executeRaw`
      INSERT INTO approvals (id, environment_id, grain_path, name, message, users, groups, run_id, requested_at)
      VALUES (${id}, ${environment.id}, ${path}, ${name}, ${message}, ${users}, ${groups}, ${runId}, ${now})`;
    events.push({ type: 'approval', approvalId: id, path, status: 'pending' });
  }
  await tx.$executeRaw`
    UPDATE environments SET
      approver_users = ARRAY(SELECT DISTINCT unnest(approver_users || ${requests.flatMap(({ users }) => users)}::text[])),
      approver_groups = ARRAY(SELECT DISTINCT unnest(groups) FROM approvals WHERE environment_id = ${environment.id})
    WHERE id = ${environment.id}`;
  environment.awaiting += requests.length;
}

/** Closes the open approvals of one grain, or of all, which cancels the grains that wait for them. */
export async function withdrawApprovals(
  { tx, environment, events }: Locked,
  grainPath?: string,
): Promise<Finished[]> {
  if (environment.awaiting === 0) return [];
  const withdrawn = await tx.$queryRaw<{ id: string; grainPath: string }[]>`
    UPDATE approvals SET status = 'cancelled', decided_at = clock_timestamp()
    WHERE environment_id = ${environment.id} AND status = 'pending' AND grain_path = coalesce(${grainPath ?? null}, grain_path)
    RETURNING id, grain_path AS "grainPath"`;
  for (const { id, grainPath: path } of withdrawn)
    events.push({ type: 'approval', approvalId: id, path, status: 'cancelled' });
  environment.awaiting -= withdrawn.length;
  const paths = new Set(withdrawn.map((approval) => approval.grainPath));
  return [...paths].map((path) => ({ type: 'finished', path, result: 'cancelled', started: false }));
}
