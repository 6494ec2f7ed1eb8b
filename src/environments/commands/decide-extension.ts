import type { Approval } from '../../db/generated/client.ts';
import type { Extension } from '../model/operations.ts';
import { movedEnd } from '../planning/schedule.ts';
import { withdrawExtensions } from '../store/approvals.ts';
import type { LockedEnvironment } from '../store/lock.ts';
import { saveProtection } from './protect.ts';
import { loadSchedule, saveEnd } from './reschedule.ts';

/** Carries out an extension once all its approvals are given. One denial withdraws the others. */
export async function decideExtension(
  locked: LockedEnvironment,
  { environmentId, status, askedBy }: Approval,
  stored: string,
): Promise<void> {
  if (status === 'denied') return withdrawExtensions(locked, { extension: stored });
  if (
    (await locked.tx.approval.count({ where: { environmentId, extension: stored, status: 'pending' } })) > 0
  )
    return;
  const actor = String(askedBy);
  const extension = JSON.parse(stored) as Extension;
  if ('isProtected' in extension) return saveProtection(locked, true, actor);
  // The blueprint's limits may have changed since the request.
  const { policy, ...row } = await loadSchedule(locked);
  const { endAt } = extension;
  await saveEnd(
    locked,
    endAt === null ? null : movedEnd({ endAt: new Date(endAt) }, row, policy, new Date()),
  );
  locked.events.push({ type: 'request', action: 'reschedule', actor, extended: true });
}
