import { setTimeout as delay } from 'node:timers/promises';
import pRetry from 'p-retry';
import { Refusal } from '../problem.ts';
import { INVALID_RUN_TOKEN, RUN_CLOSED, type RunApi, Unavailable } from '../protocol/api.ts';

const RETRY_MS = 250;
const WATCH_AFTER_MS = 100;
/** There, giving up the wait also costs a connection. */
const WATCH_OVER_HTTP_AFTER_MS = 2000;
const RENEWALS_A_LEASE = 10;

export interface LeaseSettings {
  leaseSeconds: number;
  /** For an agent on HTTPS, which cannot tell a restart of the servers from being cut off. */
  offlineSeconds?: number;
}

export interface Lease {
  /** The run's processes must stop: it was cancelled, or the lease is lost. */
  stop: AbortSignal;
  /** The run is no longer this agent's, and nothing more is to be written for it. */
  lost: AbortSignal;
  /** Resolves once the server knows that this agent has the run. No command may start before. */
  confirmed: Promise<void>;
  /** It is lost, and commands may have run under it. A run that was never confirmed is queued again, and must leave nothing behind. */
  needsRescue: () => boolean;
  /** Tells the listener how many seconds are left, now and after each renewal. */
  follow(listener: (seconds: number) => void): void;
  /** Repeats a call while the server is unavailable and the lease holds, so that a short outage harms nothing. */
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
 * The run goes on for `offlineSeconds` beyond that, which the server waits out before anything else touches its grain.
 */
export function holdLease(
  api: RunApi,
  { leaseSeconds, offlineSeconds = 0 }: LeaseSettings,
  claimedAt: number,
  isConfirmed: boolean,
): Lease {
  const term = termOf(leaseSeconds);
  const stop = new AbortController();
  const lost = new AbortController();
  const released = new AbortController();
  let end = 0;
  let mayHaveRun = isConfirmed;
  let expiry: NodeJS.Timeout | undefined;
  let retryTimer: NodeJS.Timeout | undefined;
  let tell: ((seconds: number) => void) | undefined;
  const secondsLeft = (): number => (end - performance.now()) / 1000;

  function lose(): void {
    lost.abort();
    stop.abort();
  }

  function extend(askedAt: number): void {
    end = Math.max(end, askedAt + (term + offlineSeconds) * 1000);
    clearTimeout(expiry);
    expiry = setTimeout(lose, Math.max(secondsLeft(), 0) * 1000);
    tell?.(secondsLeft());
  }

  async function keepTrying<T>(call: () => Promise<T>): Promise<T> {
    const attempt = (): Promise<T> => {
      // A process that was frozen may come here before its timer fires.
      if (secondsLeft() <= 0) lose();
      lost.signal.throwIfAborted();
      return call();
    };
    try {
      return await retryWhileUnavailable(attempt, () => !released.signal.aborted);
    } catch (error) {
      if (error instanceof Refusal && [RUN_CLOSED, INVALID_RUN_TOKEN].includes(error.problems[0]?.code ?? ''))
        lose();
      throw error;
    }
  }

  async function renewOnce(): Promise<void> {
    const askedAt = performance.now();
    const status = await api.renew(term);
    if (released.signal.aborted) return;
    if (status === 'closed' || secondsLeft() <= 0) lose();
    else extend(askedAt);
    if (status === 'cancel_requested') stop.abort();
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

  async function confirm(): Promise<void> {
    await keepTrying(renewOnce);
    lost.signal.throwIfAborted();
    mayHaveRun = true;
  }

  async function watchForCancel(): Promise<void> {
    while (!(await retry(() => api.waitForCancel(released.signal)))) {
      // A server that is stopping ends each wait at once.
      await delay(RETRY_MS, undefined, { signal: released.signal });
    }
    renew();
  }

  const renewals = setInterval(renew, (leaseSeconds * 1000) / RENEWALS_A_LEASE);
  // The shortest runs are over before this, which spares them the call.
  const watching = setTimeout(
    () => void watchForCancel().catch(() => undefined),
    isConfirmed ? WATCH_AFTER_MS : WATCH_OVER_HTTP_AFTER_MS,
  );
  extend(claimedAt);
  const confirmed = isConfirmed ? Promise.resolve() : confirm();
  confirmed.catch(lose);
  const retry: Lease['retry'] = (call) => confirmed.then(() => keepTrying(call));

  return {
    stop: stop.signal,
    lost: lost.signal,
    confirmed,
    needsRescue: () => lost.signal.aborted && mayHaveRun,
    follow(listener) {
      tell = listener;
      listener(secondsLeft());
    },
    retry,
    release() {
      released.abort();
      clearTimeout(expiry);
      clearInterval(renewals);
      clearTimeout(watching);
    },
  };
}

export function retryWhileUnavailable<T>(call: () => Promise<T>, mayRetry: () => boolean): Promise<T> {
  return pRetry(call, {
    ...{ retries: Infinity, minTimeout: RETRY_MS, maxTimeout: 1000, factor: 1.2 },
    shouldRetry: ({ error }) => error instanceof Unavailable && mayRetry(),
  });
}
