import type { Approval } from '../../db/generated/client.ts';
import { newId } from '../model/graph.ts';
import { type LockedEnvironment, saveEnvironment } from './lock.ts';
import { currentOperation } from './steps.ts';

/** The grain's key and path in the approval of a whole update. */
export const WHOLE_UPDATE = '';

export type NewApproval = Pick<Approval, 'grainKey' | 'grainPath' | 'name' | 'users' | 'groups'> & {
  message?: string;
  runId?: string;
  /** The blueprint's policy can forbid it too. */
  forbidsSelfApproval?: true;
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
  const { requesters, isForbidden } = await findRequesters(locked, own.operationId);
  const data = requests.map(({ forbidsSelfApproval = isForbidden, ...request }) => ({
    ...{ ...request, ...own, id: newId() },
    barredUsers: forbidsSelfApproval ? requesters : [],
  }));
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

/**
 * Who asked for the operation, and whether the blueprint's policy forbids them to approve it. A file asks in the name of
 * its registrar. A reconcile deploys what an earlier operation asked for, so whoever asked for that counts too.
 */
async function findRequesters(
  { tx }: LockedEnvironment,
  operationId: string,
): Promise<{ requesters: string[]; isForbidden: boolean }> {
  const rows = await tx.$queryRaw<{ requester: string; isForbidden: boolean }[]>`
    SELECT DISTINCT coalesce(u.email, asked.actor) AS requester, EXISTS (
      SELECT FROM policies p JOIN repositories r ON r.id = p.repository_id
      WHERE r.space_id = e.space_id AND r.name = e.repository_name AND p.blueprint_name = e.blueprint_name
        AND p.forbids_self_approval) AS "isForbidden"
    FROM operations o JOIN environments e ON e.id = o.environment_id
    JOIN operations asked ON asked.environment_id = e.id AND (asked.id = o.id
      OR (o.kind = 'reconcile' AND asked.kind IN ('launch', 'update') AND asked.revision_after = e.revision))
    LEFT JOIN environment_files f ON f.environment_id = e.id AND asked.trigger = 'file'
    LEFT JOIN users u ON u.id = f.registrar_id
    WHERE o.id = ${operationId} ORDER BY requester`;
  return {
    requesters: rows.map(({ requester }) => requester),
    isForbidden: rows.some((row) => row.isForbidden),
  };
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
