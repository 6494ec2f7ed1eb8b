import type { Caller } from '../../access/people/caller.ts';
import type { Relationship } from '../../access/people/permissions.ts';
import type { Approval } from '../../db/generated/client.ts';
import { Refusal } from '../../problem.ts';
import type { DatabaseContext } from '../context.ts';
import { advance } from '../engine/advance.ts';
import { withdrawApprovals } from '../store/approvals.ts';
import { type LockedEnvironment, saveEnvironment, withEnvironment } from '../store/lock.ts';
import { isApprover, mayDecide } from '../store/relationships.ts';
import { saveSteps } from '../store/steps.ts';

export interface ApprovalDecision {
  status: 'approved' | 'denied';
  caller: Caller;
  relationship: Relationship;
  comment?: string;
}

export function listApprovals({ db }: DatabaseContext, environmentId: string): Promise<Approval[]> {
  return db.prisma.approval.findMany({
    where: { environmentId },
    orderBy: [{ requestedAt: 'asc' }, { grainPath: 'asc' }, { name: 'asc' }],
  });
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
    const approval = await tx.approval.update({
      where: { id },
      data: { ...decision, decidedBy: caller.email, decidedAt: new Date() },
    });
    await saveEnvironment(locked, { awaiting: environment.awaiting - 1 });
    events.push({
      type: 'approval',
      approvalId: id,
      path: approval.grainPath,
      status: decision.status,
      actor: caller.email,
    });
    await (decision.status === 'approved' ? goOn(locked, approval) : fail(locked, approval));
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

function notTheirs({ users, groups, runId }: Approval): Refusal {
  const named = [...users, ...groups.map((group) => `the group ${group}`)].join(', ');
  const others = runId === null ? "the space's admins" : "the environment's owner and the space's developers";
  return new Refusal('forbidden', {
    code: 'not_an_approver',
    message: `This approval is for ${named || others} to decide.`,
  });
}

async function goOn(
  locked: LockedEnvironment,
  { environmentId, grainPath: path, runId }: Approval,
): Promise<void> {
  const { tx } = locked;
  if ((await tx.approval.count({ where: { environmentId, grainPath: path, status: 'pending' } })) > 0) return;
  const plan = runId && (await tx.run.findUnique({ where: { id: runId }, select: { retriesLeft: true } }));
  await advance(locked, {
    type: 'continued',
    path,
    stage: plan ? { name: 'apply', runId, ...plan } : { name: 'run' },
  });
}

async function fail(
  locked: LockedEnvironment,
  { grainPath: path, name, decidedBy, comment }: Approval,
): Promise<void> {
  const message = `${String(decidedBy)} denied "${name}"${comment === null ? '.' : `: ${comment}`}`;
  await withdrawApprovals(locked, path);
  await saveSteps(locked, new Map([[path, { error: JSON.stringify({ code: 'approval_denied', message }) }]]));
  await advance(locked, { type: 'finished', path, status: 'denied' });
}
