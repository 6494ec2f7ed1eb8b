import type { ApprovalRequest } from '../environments/planning/gates.ts';
import type { LockedEnvironment } from '../environments/store/lock.ts';
import type { RunResult } from '../protocol/messages.ts';

type Plan = NonNullable<RunResult['plan']>;

/**
 * For a run that is closing with a plan: the approvals that the plan needs. A deploy that a policy has stopped for an
 * approval has only planned, so it is recorded as a plan run.
 */
export async function prepareReview(
  locked: LockedEnvironment,
  runId: string,
  plan: Plan,
): Promise<ApprovalRequest[]> {
  const review = { name: 'plan', message: plan.summary, runId, users: [], groups: [] };
  if (!plan.manual?.length) return [review];
  const wasDeploy = await recordAsPlan(locked, runId);
  return [...(wasDeploy ? [] : [review]), ...(await askedByPolicies(locked, runId, plan))];
}

async function recordAsPlan({ tx }: LockedEnvironment, runId: string): Promise<boolean> {
  const changed = await tx.$executeRaw`
    UPDATE runs r SET phase = 'plan', attempt = (
      SELECT coalesce(max(attempt), 0) + 1 FROM runs
      WHERE environment_id = r.environment_id AND grain_key = r.grain_key AND phase = 'plan')
    WHERE id = ${runId} AND phase = 'deploy' AND status = 'running'`;
  return changed > 0;
}

/** The approval of a policy that has just been removed names nobody, so it is for the space's admins. */
async function askedByPolicies(
  { tx }: LockedEnvironment,
  runId: string,
  { manual = [], summary }: Plan,
): Promise<ApprovalRequest[]> {
  const { operationId: id } = await tx.run.findUniqueOrThrow({
    where: { id: runId },
    select: { operationId: true },
  });
  const { actor: askedBy } = await tx.operation.findUniqueOrThrow({ where: { id }, select: { actor: true } });
  const policies = await tx.regoPolicy.findMany({
    where: { name: { in: manual.map(({ policy }) => policy) } },
    select: { name: true, approverUsers: true, approverGroups: true, forbidsSelfApproval: true },
  });
  return manual.map(({ policy: name, reason }) => {
    const {
      approverUsers: users = [],
      approverGroups: groups = [],
      forbidsSelfApproval,
    } = policies.find((policy) => policy.name === name) ?? {};
    const message = `${askedBy} asks to apply this plan${reason === undefined ? '.' : `: ${reason}`}\n\n${summary}`;
    return {
      name,
      message,
      runId,
      askedBy,
      users,
      groups,
      ...(forbidsSelfApproval && { forbidsSelfApproval }),
    };
  });
}
