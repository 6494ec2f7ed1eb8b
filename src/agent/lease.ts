import { setTimeout as delay } from 'node:timers/promises';
import { isDatabaseUnavailable } from '../db/errors.ts';
import type { Gateway } from '../runs/agent-api.ts';
import type { RunRef } from '../runs/close.ts';

const RETRY_MS = 250;
const RENEWALS_A_LEASE = 10;

export interface Lease {
  /** The run's processes must stop: it was cancelled, or the lease is lost. */
  stop: AbortSignal;
  /** The run is no longer this agent's, and nothing more is to be written for it. */
  lost: AbortSignal;
  /** Tells the listener how many seconds are left, now and after each renewal. */
  follow(listener: (seconds: number) => void): void;
  /** Repeats a call while the database is away and the lease holds, so that a short outage harms nothing. */
  retry<T>(call: () => Promise<T>): Promise<T>;
  release(): void;
}

/** What a claim or a renewal asks for. It includes the pause until the next, so any outage shorter than the lease is survived. */
export function termOf(leaseSeconds: number): number {
  return leaseSeconds * (1 + 1 / RENEWALS_A_LEASE);
}

/**
 * Renews a run's lease in the background. Each renewal also asks whether the run was cancelled. A term is counted
 * from before it was asked for (`claimedAt`, on `performance.now()`), so it ends here no later than in the database.
 */
export function holdLease(gateway: Gateway, run: RunRef, leaseSeconds: number, claimedAt: number): Lease {
  const term = termOf(leaseSeconds);
  const stop = new AbortController();
  const lost = new AbortController();
  const released = new AbortController();
  let end = 0;
  let expiry: NodeJS.Timeout | undefined;
  let retryTimer: NodeJS.Timeout | undefined;
  let tell: ((seconds: number) => void) | undefined;
  const secondsLeft = (): number => (end - performance.now()) / 1000;

  function lose(): void {
    lost.abort();
    stop.abort();
  }

  function extend(askedAt: number): void {
    end = Math.max(end, askedAt + term * 1000);
    clearTimeout(expiry);
    expiry = setTimeout(lose, Math.max(secondsLeft(), 0) * 1000);
    tell?.(secondsLeft());
  }

  async function retry<T>(call: () => Promise<T>): Promise<T> {
    for (;;) {
      // A process that was frozen may come here before its timer fires.
      if (secondsLeft() <= 0) lose();
      lost.signal.throwIfAborted();
      try {
        return await call();
      } catch (error) {
        if (!isDatabaseUnavailable(error)) throw error;
        await delay(RETRY_MS, undefined, { signal: released.signal });
      }
    }
  }

  async function renewOnce(): Promise<void> {
    const askedAt = performance.now();
    const standing = await gateway.renew(run, term);
    if (released.signal.aborted) return;
    if (standing === 'closed' || secondsLeft() <= 0) lose();
    else extend(askedAt);
    if (standing === 'cancel_requested') stop.abort();
  }

  // Renewals overlap, so that one which hangs on a dead connection holds up no other.
  function renew(): void {
    clearTimeout(retryTimer);
    if (lost.signal.aborted || released.signal.aborted) return;
    renewOnce().catch(() => {
      clearTimeout(retryTimer);
      retryTimer = setTimeout(renew, RETRY_MS);
    });
  }

  const renewals = setInterval(renew, (leaseSeconds * 1000) / RENEWALS_A_LEASE);
  const unwatch = gateway.watch(run, renew);
  extend(claimedAt);

  return {
    stop: stop.signal,
    lost: lost.signal,
    follow(listener) {
      tell = listener;
      listener(secondsLeft());
    },
    retry,
    release() {
      released.abort();
      clearTimeout(expiry);
      clearInterval(renewals);
      unwatch();
    },
  };
}
