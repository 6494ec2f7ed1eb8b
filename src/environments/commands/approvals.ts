import type { Caller } from '../../access/people/caller.ts';
import type { Relationship } from '../../access/people/permissions.ts';
import { isServiceAddress } from '../../access/people/users.ts';
import type { Approval } from '../../db/generated/client.ts';
import { fetchPage, type Paged, type Paging, searching } from '../../db/paging.ts';
import { Refusal } from '../../problem.ts';
import type { DatabaseContext } from '../context.ts';
import { advance } from '../engine/advance.ts';
import { finishUnchanged } from '../engine/finish.ts';
import { isReview, WHOLE_UPDATE, withdrawApprovals } from '../store/approvals.ts';
import { type LockedEnvironment, saveEnvironment, withEnvironment } from '../store/lock.ts';
import { isApprover, isBarred, mayDecide } from '../store/relationships.ts';
import { currentOperation, saveSteps } from '../store/steps.ts';
import { applyReviewed } from './begin.ts';
import { decideExtension } from './decide-extension.ts';
import { releaseHold } from './release-hold.ts';

export interface ApprovalDecision {
  status: 'approved' | 'denied';
  caller: Caller;
  relationship: Relationship;
  comment?: string;
}

export function listApprovals(
  { db: { prisma } }: DatabaseContext,
  environmentId: string,
  { status, operationId, ...paging }: Paging & { status?: Approval['status'][]; operationId?: string },
): Promise<Paged<Approval>> {
  const where = {
    environmentId,
    operationId,
    status: status && { in: status },
    ...searching(paging.search, 'grainPath', 'name', 'decidedBy'),
  };
  return fetchPage(
    paging,
    (range) =>
      prisma.approval.findMany({
        ...{ where, ...range },
        orderBy: [{ requestedAt: 'asc' }, { grainPath: 'asc' }, { name: 'asc' }],
      }),
    () => prisma.approval.count({ where }),
  );
}

/** A grain goes on when all its approvals are given, and fails when one is denied. */
export function decideApproval(
  context: DatabaseContext,
  environmentId: string,
  id: string,
  { caller, relationship, ...decision }: ApprovalDecision,
): Promise<Approval> {
  return withEnvironment(context, environmentId, async (locked) => {
    const { tx, environment, events } = locked;
    const pending = await requirePending(locked, id);
    const place = {
      spaceId: locked.space.id,
      relationship,
      isApprover: await isApprover(tx, environmentId, caller),
    };
    if (!mayDecide(caller, place, pending)) throw notTheirs(pending);
    if (decision.status === 'approved' && isBarred(caller, pending)) throw ownRequest(pending);
    const approval = await tx.approval.update({
      where: { id },
      data: { ...decision, decidedBy: caller.email, decidedAt: new Date() },
    });
    const { extension } = approval;
    if (extension === null) await saveEnvironment(locked, { awaiting: environment.awaiting - 1 });
    events.push({
      type: 'approval',
      approvalId: id,
      path: approval.grainPath,
      status: decision.status,
      actor: caller.email,
    });
    if (extension !== null) await decideExtension(locked, approval, extension);
    else await (decision.status === 'approved' ? goOn(locked, approval) : fail(locked, approval));
    return approval;
  });
}

async function requirePending({ tx, environment }: LockedEnvironment, id: string): Promise<Approval> {
  const approval = await tx.approval.findUnique({ where: { id, environmentId: environment.id } });
  if (!approval)
    throw new Refusal('not_found', {
      code: 'approval_not_found',
      message: `The environment has no approval "${id}".`,
    });
  if (approval.status !== 'pending') {
    const by = approval.decidedBy === null ? '' : ` by ${approval.decidedBy}`;
    throw new Refusal('conflict', {
      code: 'approval_closed',
      message: `This approval was already ${approval.status}${by}.`,
    });
  }
  return approval;
}

function notTheirs(approval: Approval): Refusal {
  const { users, groups } = approval;
  const named = [...users, ...groups.map((group) => `the group ${group}`)].join(', ');
  const others = isReview(approval)
    ? "the environment's owner and the space's developers"
    : "the space's admins";
  return new Refusal('forbidden', {
    code: 'not_an_approver',
    message: `This approval is for ${named || others} to decide.`,
  });
}

function ownRequest({ barredUsers }: Approval): Refusal {
  return new Refusal('forbidden', {
    code: 'self_approval',
    message: `This must be approved by a person who had no part in asking for it, which rules out ${barredUsers.join(' and ')}.`,
    hint: `${barredUsers.some(isServiceAddress) ? 'Making a token for the service account counts as asking. ' : ''}Ask another approver. You can still deny it.`,
  });
}

async function goOn(
  locked: LockedEnvironment,
  { environmentId, grainKey: key, runId }: Approval,
): Promise<void> {
  const { tx, environment } = locked;
  const { hold } = environment.settings;
  if (hold) return environment.awaiting === 0 ? releaseHold(locked, hold) : undefined;
  if (key === WHOLE_UPDATE) return applyReviewed(locked);
  if ((await tx.approval.count({ where: { environmentId, grainKey: key, status: 'pending' } })) > 0) return;
  const plan = runId && (await tx.run.findUnique({ where: { id: runId }, select: { retriesLeft: true } }));
  await advance(locked, {
    type: 'continued',
    key,
    stage: plan ? { name: 'apply', runId, ...plan } : { name: 'run' },
  });
}

async function fail(
  locked: LockedEnvironment,
  { grainKey: key, name, decidedBy, comment }: Approval,
): Promise<void> {
  const message = `${String(decidedBy)} denied "${name}"${comment === null ? '.' : `: ${comment}`}`;
  const error = { code: 'approval_denied', message };
  const id = currentOperation(locked.environment);
  const kind = locked.environment.settings.hold?.kind ?? 'update';
  await withdrawApprovals(locked, key);
  if (key === WHOLE_UPDATE) return finishUnchanged(locked, { id, kind }, 'failed', [error]);
  await saveSteps(locked, new Map([[key, { error: JSON.stringify(error) }]]));
  await advance(locked, { type: 'finished', key, status: 'denied' });
}
