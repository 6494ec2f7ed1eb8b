import { advance } from './lifecycle/advance.ts';
import { withEnvironment } from './lifecycle/lock.ts';
import type { Store } from './yard.ts';

/** Cancels what runs, then destroys in reverse. After a failed teardown it tries again; otherwise repeating changes nothing. */
export function endEnvironment(store: Store, id: string): Promise<void> {
  return withEnvironment(store, id, (locked) => advance(locked, { type: 'end' }));
}

/** Gives up on teardown. The grains keep their states, as a record of what was left. */
export function forceEndEnvironment(store: Store, id: string): Promise<void> {
  return withEnvironment(store, id, (locked) => advance(locked, { type: 'abandon', status: 'force_ended' }));
}

/** Ends it without teardown, leaving what it deployed in place. */
export function releaseEnvironment(store: Store, id: string): Promise<void> {
  return withEnvironment(store, id, (locked) => advance(locked, { type: 'abandon', status: 'ended' }));
}
