import type { EnvironmentStatus } from '../../db/generated/enums.ts';
import type { DatabaseContext } from '../context.ts';
import { advance } from '../engine/advance.ts';
import { type Event, hasEnded } from '../engine/decide.ts';
import { SYSTEM } from '../model/events.ts';
import { withEnvironment } from '../store/lock.ts';

const ENDINGS = {
  /** Cancels what runs, then destroys in reverse. After a failed teardown it tries again. */
  end: { type: 'end' },
  /** Gives up on teardown. The grains keep their states, as a record of what was left. */
  force_end: { type: 'abandon', status: 'force_ended' },
  /** Leaves what it deployed in place. */
  release: { type: 'abandon', status: 'ended' },
} as const satisfies Record<string, Event>;

export const NOT_ENDING: EnvironmentStatus[] = ['launching', 'active', 'active_with_error', 'updating'];

export type Ending = keyof typeof ENDINGS;

/** Repeating it changes nothing. */
export function endEnvironment(
  store: DatabaseContext,
  id: string,
  action: Ending,
  actor: string,
): Promise<void> {
  return withEnvironment(store, id, async (locked) => {
    const { status, runsHeld } = locked.environment;
    if (runsHeld) await locked.tx.environment.updateMany({ where: { id }, data: { runsHeld: false } });
    const isUnderWay = action === 'end' && (status === 'cancelling' || status === 'terminating');
    if (isUnderWay || hasEnded(status)) return;
    locked.events.push({ type: 'request', action, actor });
    await advance(locked, ENDINGS[action]);
  });
}

/** Looks again under the lock, since an extension or another server may have come first. */
export function endIfDue(store: DatabaseContext, id: string): Promise<void> {
  return withEnvironment(store, id, async (locked) => {
    if (!NOT_ENDING.includes(locked.environment.status)) return;
    const due = await locked.tx.$queryRaw<unknown[]>`
      SELECT id FROM environments WHERE id = ${id} AND scheduled_end_at <= clock_timestamp() AND NOT end_held`;
    if (due.length === 0) return;
    locked.events.push({ type: 'request', action: 'end', actor: SYSTEM });
    await advance(locked, ENDINGS.end);
  });
}
