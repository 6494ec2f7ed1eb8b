import type { Caller } from '../../access/people/caller.ts';
import type { DatabaseContext } from '../context.ts';
import { checkProtection } from '../planning/schedule.ts';
import { requireAccepts } from '../status.ts';
import { type LockedEnvironment, saveEnvironment, withEnvironment } from '../store/lock.ts';
import { loadSchedule } from './reschedule.ts';

export function protectEnvironment(
  context: DatabaseContext,
  id: string,
  isProtected: boolean,
  caller: Caller,
): Promise<void> {
  return withEnvironment(context, id, (locked) => setProtection(locked, isProtected, caller));
}

export async function setProtection(
  locked: LockedEnvironment,
  isProtected: boolean,
  caller: Caller,
): Promise<void> {
  if (locked.environment.isProtected === isProtected) return;
  requireAccepts(locked.environment.status, 'protected');
  if (isProtected) checkProtection((await loadSchedule(locked)).policy, caller, locked.space.id);
  await saveEnvironment(locked, { isProtected });
  locked.events.push({ type: 'request', action: isProtected ? 'protect' : 'unprotect', actor: caller.email });
}
