import type { Queries } from '../../db/database.ts';
import type { Prisma } from '../../db/generated/client.ts';
import type { Judge } from '../../policies/verdicts.ts';
import type { Problem } from '../../problem.ts';
import type { DatabaseContext } from '../context.ts';
import type { Extension } from '../model/operations.ts';
import { askAboutExtension, warnOfApproval } from '../planning/ask-policies.ts';
import type { Asker } from '../planning/policy-input.ts';
import { APPROVAL_HOURS, openApprovals, withdrawExtensions } from '../store/approvals.ts';
import { type LockedEnvironment, withEnvironment } from '../store/lock.ts';

// An extension makes an environment last longer, which Rego policies may refuse or send for approval.

export interface Extender {
  actor: Asker;
  judge: Judge;
}

const PROTECTION = JSON.stringify({ isProtected: true } satisfies Extension);

/** The approvals of a request for protection, and those of a request to move or remove the end. */
export const FOR_PROTECTION = { extension: PROTECTION };
export const FOR_END = { extension: { not: PROTECTION } };

/** False when the extension now waits for approvals. */
export async function mayExtend(
  locked: LockedEnvironment,
  extension: Extension,
  { actor, judge }: Extender,
): Promise<boolean> {
  const { tx: queries, keyring, space, environment } = locked;
  const approvals = await askAboutExtension(
    { queries, keyring, space, judge, asker: actor },
    environment.id,
    extension,
  );
  await openApprovals(locked, approvals);
  return approvals.length === 0;
}

/** For a reply: the approvals that extensions wait for. */
export async function warnOfExtensions(
  queries: Queries,
  environmentId: string,
  which?: Prisma.ApprovalWhereInput,
): Promise<Problem[]> {
  const where = { ...which, environmentId, operationId: null, status: 'pending' } as const;
  return (await queries.approval.findMany({ where, orderBy: { name: 'asc' } })).map(warnOfApproval);
}

/** The environments in which an extension has waited too long for an approval. */
export async function findExpiredExtensions(queries: Queries): Promise<string[]> {
  const where = { ...tooOld(), operationId: null, status: 'pending' } as const;
  const rows = await queries.approval.groupBy({ by: ['environmentId'], where });
  return rows.map(({ environmentId }) => environmentId);
}

export function expireExtensions(context: DatabaseContext, environmentId: string): Promise<void> {
  return withEnvironment(context, environmentId, (locked) => withdrawExtensions(locked, tooOld()));
}

function tooOld(): Prisma.ApprovalWhereInput {
  return { requestedAt: { lt: new Date(Date.now() - APPROVAL_HOURS * 3_600_000) } };
}
