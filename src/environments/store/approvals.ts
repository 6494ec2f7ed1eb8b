import type { Approval } from '../../db/generated/client.ts';
import { newId } from '../model/graph.ts';
import { type LockedEnvironment, saveEnvironment } from './lock.ts';
import { currentOperation } from './steps.ts';

/** The grain's key and path in the approval of a whole update. */
export const WHOLE_UPDATE = '';

export type NewApproval = Pick<Approval, 'grainKey' | 'grainPath' | 'name' | 'users' | 'groups'> & {
  message?: string;
  runId?: string;
};

/** Of a plan or an update, as opposed to a gate that the blueprint declares. */
export function isReview({ runId, grainKey }: Pick<Approval, 'runId' | 'grainKey'>): boolean {
  return runId !== null || grainKey === WHOLE_UPDATE;
}

export async function openApprovals(locked: LockedEnvironment, requests: NewApproval[]): Promise<void> {
  const { tx, environment, events } = locked;
  if (requests.length === 0) return;
  const own = {
    environmentId: environment.id,
    operationId: currentOperation(environment),
    requestedAt: new Date(),
  };
  const data = requests.map((request) => ({ ...request, ...own, id: newId() }));
  await tx.approval.createMany({ data });
  for (const { id, grainPath: path } of data)
    events.push({ type: 'approval', approvalId: id, path, status: 'pending' });
  environment.awaiting += requests.length;
  await tx.$executeRaw`
    UPDATE environments SET awaiting = ${environment.awaiting},
      approver_users = ARRAY(SELECT DISTINCT unnest(approver_users || ${requests.flatMap(({ users }) => users)}::text[])),
      approver_groups = ARRAY(SELECT DISTINCT unnest(groups) FROM approvals WHERE environment_id = ${environment.id})
    WHERE id = ${environment.id}`;
}

/** Closes the open approvals of one grain, or of all. Gives the keys of the grains that waited for them. */
export async function withdrawApprovals(locked: LockedEnvironment, grainKey?: string): Promise<string[]> {
  const { tx, environment, events } = locked;
  if (environment.awaiting === 0) return [];
  const withdrawn = await tx.approval.updateManyAndReturn({
    where: { environmentId: environment.id, status: 'pending', grainKey },
    data: { status: 'cancelled', decidedAt: new Date() },
    select: { id: true, grainKey: true, grainPath: true },
  });
  for (const { id, grainPath: path } of withdrawn)
    events.push({ type: 'approval', approvalId: id, path, status: 'cancelled' });
  await saveEnvironment(locked, { awaiting: environment.awaiting - withdrawn.length });
  return [...new Set(withdrawn.map((approval) => approval.grainKey))];
}
