import { setTimeout as delay } from 'node:timers/promises';
import { isDatabaseAway } from '../db/errors.ts';
import type { RunRef } from '../environments/runs/close.ts';
import type { Gateway } from '../environments/runs/gateway.ts';

const RETRY_MS = 250;

export interface Lease {
  /** The run's processes must stop: it was cancelled, or the lease is lost. */
  stop: AbortSignal;
  /** The run is no longer this agent's, and nothing more is to be written for it. */
  lost: AbortSignal;
  /** Repeats a call while the database is away and the lease holds, so that a short outage harms nothing. */
  persist<T>(call: () => Promise<T>): Promise<T>;
  release(): void;
}

/** Renews a run's lease in the background. Each renewal also asks whether the run was cancelled. */
export function holdLease(gateway: Gateway, run: RunRef, leaseSeconds: number): Lease {
  const leaseMs = leaseSeconds * 1000;
  const stop = new AbortController();
  const lost = new AbortController();
  const lose = (): void => {
    lost.abort();
    stop.abort();
  };
  const expiry = setTimeout(lose, leaseMs);
  let held = true;

  const renew = (): void => {
    gateway.renew(run).then(
      (standing) => {
        if (!held) return;
        if (standing === 'closed') lose();
        else expiry.refresh();
        if (standing === 'cancel_requested') stop.abort();
      },
      () => undefined,
    );
  };
  const renewals = setInterval(renew, leaseMs / 6);
  const unwatch = gateway.watch(run, renew);

  return {
    stop: stop.signal,
    lost: lost.signal,
    async persist(call) {
      for (;;) {
        lost.signal.throwIfAborted();
        try {
          return await call();
        } catch (error) {
          if (!isDatabaseAway(error)) throw error;
          await delay(RETRY_MS);
        }
      }
    },
    release() {
      held = false;
      clearTimeout(expiry);
      clearInterval(renewals);
      unwatch();
    },
  };
}
