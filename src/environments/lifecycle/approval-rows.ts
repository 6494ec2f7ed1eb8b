import { newId } from '../ids.ts';
import type { Finished } from './decide.ts';
import type { ApprovalRequest } from './gates.ts';
import type { Locked } from './lock.ts';

export async function openApprovals(
  { tx, environment, events }: Locked,
  requests: (ApprovalRequest & { grainPath: string })[],
): Promise<void> {
  if (requests.length === 0) return;
  const data = requests.map((request) => ({ ...request, id: newId(), environmentId: environment.id }));
  await tx.approval.createMany({ data });
  await tx.$executeRaw`
    UPDATE environments SET
      approver_users = ARRAY(SELECT DISTINCT unnest(users) FROM approvals WHERE environment_id = ${environment.id}),
      approver_groups = ARRAY(SELECT DISTINCT unnest(groups) FROM approvals WHERE environment_id = ${environment.id})
    WHERE id = ${environment.id}`;
  for (const { id, grainPath: path } of data)
    events.push({ type: 'approval', approvalId: id, path, status: 'pending' });
  environment.awaiting += requests.length;
}

/** Closes the open approvals of one grain, or of all, which cancels the grains that wait for them. */
export async function withdrawApprovals(
  { tx, environment, events }: Locked,
  grainPath?: string,
): Promise<Finished[]> {
  if (environment.awaiting === 0) return [];
  const withdrawn = await tx.approval.updateManyAndReturn({
    where: { environmentId: environment.id, grainPath, status: 'pending' },
    data: { status: 'cancelled', decidedAt: new Date() },
    select: { id: true, grainPath: true },
  });
  for (const { id, grainPath: path } of withdrawn)
    events.push({ type: 'approval', approvalId: id, path, status: 'cancelled' });
  environment.awaiting -= withdrawn.length;
  const paths = new Set(withdrawn.map((approval) => approval.grainPath));
  return [...paths].map((path) => ({ type: 'finished', path, result: 'cancelled', started: false }));
}
