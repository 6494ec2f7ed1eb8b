import type { Caller } from '../../access/people/caller.ts';
import { type Judge, withJudge } from '../../policies/verdicts.ts';
import type { Problem } from '../../problem.ts';
import type { DatabaseContext } from '../context.ts';
import { actorOf } from '../model/events.ts';
import { checkProtection } from '../planning/schedule.ts';
import { requireAccepts } from '../status.ts';
import { withdrawExtensions } from '../store/approvals.ts';
import { type LockedEnvironment, saveEnvironment, withEnvironment } from '../store/lock.ts';
import { FOR_PROTECTION, mayExtend, warnOfExtensions } from './extensions.ts';
import { loadSchedule } from './reschedule.ts';

/** Gives a warning for each approval that the protection still waits for. */
export function protectEnvironment(
  context: DatabaseContext,
  id: string,
  isProtected: boolean,
  caller: Caller,
): Promise<Problem[]> {
  return withJudge((judge) =>
    withEnvironment(context, id, async (locked) => {
      await setProtection(locked, isProtected, caller, judge);
      return warnOfExtensions(locked.tx, id, FOR_PROTECTION);
    }),
  );
}

export async function setProtection(
  locked: LockedEnvironment,
  isProtected: boolean,
  caller: Caller,
  judge: Judge,
): Promise<void> {
  await withdrawExtensions(locked, FOR_PROTECTION);
  if (locked.environment.isProtected === isProtected) return;
  requireAccepts(locked.environment.status, 'protected');
  if (isProtected) {
    checkProtection((await loadSchedule(locked)).policy, caller, locked.space.id);
    if (!(await mayExtend(locked, { isProtected }, { actor: actorOf(caller), judge }))) return;
  }
  await saveProtection(locked, isProtected, caller.email);
}

export async function saveProtection(
  locked: LockedEnvironment,
  isProtected: boolean,
  actor: string,
): Promise<void> {
  await saveEnvironment(locked, { isProtected });
  locked.events.push({ type: 'request', action: isProtected ? 'protect' : 'unprotect', actor });
}
