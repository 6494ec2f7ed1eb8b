import { withTokenMakers } from '../../access/people/service-accounts.ts';
import type { Approval, Prisma } from '../../db/generated/client.ts';
import { newId } from '../model/graph.ts';
import { type LockedEnvironment, saveEnvironment } from './lock.ts';
import { currentOperation } from './steps.ts';

/** How long an approval that is not of one grain stays open. */
export const APPROVAL_HOURS = 24;

/** The grain's key and path in the review of a whole update, and in the approval that a Rego policy asks for. */
export const WHOLE_UPDATE = '';

export type NewApproval = Pick<Approval, 'grainKey' | 'grainPath' | 'name' | 'users' | 'groups'> & {
  message?: string;
  runId?: string;
  /** The blueprint's policy can forbid it too. */
  forbidsSelfApproval?: true;
  /** These two are for what a Rego policy asks. */
  askedBy?: string;
  extension?: string;
};

/** Of a plan or an update, as opposed to a gate that the blueprint declares or a Rego policy asks for. */
export function isReview({
  runId,
  grainKey,
  askedBy,
}: Pick<Approval, 'runId' | 'grainKey' | 'askedBy'>): boolean {
  return askedBy === null && (runId !== null || grainKey === WHOLE_UPDATE);
}

export async function openApprovals(locked: LockedEnvironment, requests: NewApproval[]): Promise<void> {
  const { tx, environment, events } = locked;
  if (requests.length === 0) return;
  // An extension holds up no operation, so the environment does not count as awaiting it.
  const isExtension = requests.some(({ extension }) => extension !== undefined);
  const own = {
    environmentId: environment.id,
    operationId: isExtension ? null : currentOperation(environment),
    requestedAt: new Date(),
  };
  const isForbidden = await blueprintForbidsSelfApproval(locked);
  const data = [];
  for (const { forbidsSelfApproval = isForbidden, ...request } of requests) {
    const barredUsers = forbidsSelfApproval ? await findBarred(locked, request) : [];
    data.push({ ...request, ...own, id: newId(), barredUsers });
  }
  await tx.approval.createMany({ data });
  for (const { id, grainPath: path } of data)
    events.push({ type: 'approval', approvalId: id, path, status: 'pending' });
  if (!isExtension) environment.awaiting += requests.length;
  await tx.$executeRaw`
    UPDATE environments SET awaiting = ${environment.awaiting},
      approver_users = ARRAY(SELECT DISTINCT unnest(approver_users || ${requests.flatMap(({ users }) => users)}::text[])),
      approver_groups = ARRAY(SELECT DISTINCT unnest(groups) FROM approvals WHERE environment_id = ${environment.id})
    WHERE id = ${environment.id}`;
}

/** Whether the blueprint's policy forbids approving one's own request. */
async function blueprintForbidsSelfApproval({ tx, environment }: LockedEnvironment): Promise<boolean> {
  const found = await tx.$executeRaw`
    SELECT FROM environments e JOIN repositories r ON r.space_id = e.space_id AND r.name = e.repository_name
    JOIN policies p ON p.repository_id = r.id AND p.blueprint_name = e.blueprint_name
    WHERE e.id = ${environment.id} AND p.forbids_self_approval`;
  return found > 0;
}

/** Those who asked, and whoever has made a token for a service account that did. */
async function findBarred(locked: LockedEnvironment, { askedBy, runId }: NewApproval): Promise<string[]> {
  return withTokenMakers(locked.tx, askedBy && !runId ? [askedBy] : await findRequesters(locked));
}

/**
 * Who asked for the operation. A file asks in the name of its registrar. A reconcile deploys what an earlier operation
 * asked for, so whoever asked for that counts too.
 */
async function findRequesters({ tx, environment }: LockedEnvironment): Promise<string[]> {
  const rows = await tx.$queryRaw<{ requester: string }[]>`
    SELECT DISTINCT coalesce(u.email, asked.actor) AS requester
    FROM operations o JOIN environments e ON e.id = o.environment_id
    JOIN operations asked ON asked.environment_id = e.id AND (asked.id = o.id
      OR (o.kind = 'reconcile' AND asked.kind IN ('launch', 'update') AND asked.revision_after = e.revision))
    LEFT JOIN environment_files f ON f.environment_id = e.id AND asked.trigger = 'file'
    LEFT JOIN users u ON u.id = f.registrar_id
    WHERE o.id = ${currentOperation(environment)} ORDER BY requester`;
  return rows.map(({ requester }) => requester);
}

/** Closes the open approvals of one grain, or of the whole operation. Gives the keys of the grains that waited for them. */
export async function withdrawApprovals(locked: LockedEnvironment, grainKey?: string): Promise<string[]> {
  const { tx, environment, events } = locked;
  if (environment.awaiting === 0) return [];
  const withdrawn = await tx.approval.updateManyAndReturn({
    where: { environmentId: environment.id, status: 'pending', grainKey, operationId: { not: null } },
    data: { status: 'cancelled', decidedAt: new Date() },
    select: { id: true, grainKey: true, grainPath: true },
  });
  for (const { id, grainPath: path } of withdrawn)
    events.push({ type: 'approval', approvalId: id, path, status: 'cancelled' });
  await saveEnvironment(locked, { awaiting: environment.awaiting - withdrawn.length });
  return [...new Set(withdrawn.map((approval) => approval.grainKey))];
}

/** Closes the open approvals of these extensions, or of all. */
export async function withdrawExtensions(
  { tx, environment, events }: LockedEnvironment,
  which?: Prisma.ApprovalWhereInput,
): Promise<void> {
  const withdrawn = await tx.approval.updateManyAndReturn({
    where: { ...which, environmentId: environment.id, status: 'pending', operationId: null },
    data: { status: 'cancelled', decidedAt: new Date() },
    select: { id: true, grainPath: true },
  });
  for (const { id, grainPath: path } of withdrawn)
    events.push({ type: 'approval', approvalId: id, path, status: 'cancelled' });
}
