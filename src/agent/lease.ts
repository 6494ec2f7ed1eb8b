import { setTimeout as delay } from 'node:timers/promises';
import type { RunRef } from '../environments/runs/close.ts';
import type { Gateway } from '../environments/runs/gateway.ts';

const RETRY_MS = 250;

export interface Lease {
  /** The run's processes must stop: it was cancelled, or the lease is lost. */
  stop: AbortSignal;
  /** The run is no longer this agent's, and nothing more is to be written for it. */
  lost: AbortSignal;
  /** Tries a write until it succeeds or the lease is lost, so that a short outage harms nothing. */
  persist(write: () => Promise<void>): Promise<void>;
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
    async persist(write) {
      // A write that keeps failing while renewals succeed is no outage. Giving up lets the lease run out.
      const deadline = performance.now() + 2 * leaseMs;
      while (!lost.signal.aborted) {
        try {
          await write();
          return;
        } catch (error) {
          if (performance.now() > deadline) throw error;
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
