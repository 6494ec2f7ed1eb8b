import pRetry from 'p-retry';
import { ApiError, unreachable } from './error.ts';

/** The wait before the first retry, and before a request that the server ended early is made again. */
export const PAUSE_MS = 200;
const LONGEST_PAUSE_MS = 3000;
const LONGEST_RETRY_AFTER_MS = 10 * 60 * 1000;
const RETRYABLE_STATUSES = [0, 429, 502, 503, 504];

export interface FollowOptions {
  /** Stops the call, which throws the signal's reason. */
  signal?: AbortSignal;
  /** How long the server may stay unavailable before its error is thrown. By default, for ever. */
  patienceMs?: number;
  /** Called with the error when the server becomes unavailable, and with nothing when it is back. */
  onConnection?: (lost?: ApiError) => void;
}

/** Makes a call that is safe to repeat, until the server answers it. Attempts count from 1. */
export async function retry<Result>(
  call: (attempt: number) => Promise<Result>,
  { signal, patienceMs = Infinity, onConnection }: FollowOptions,
): Promise<Result> {
  // p-retry's `maxRetryTime` would also count the time for which the server held the first request open.
  let lostAt: number | undefined;
  const result = await pRetry(call, {
    retries: Infinity,
    minTimeout: PAUSE_MS,
    maxTimeout: LONGEST_PAUSE_MS,
    signal,
    async onFailedAttempt({ error }) {
      signal?.throwIfAborted();
      if (!(error instanceof ApiError && RETRYABLE_STATUSES.includes(error.status))) throw error;
      if (lostAt === undefined) onConnection?.(error);
      lostAt ??= Date.now();
      if (Date.now() - lostAt >= patienceMs) throw error;
      await sleep(Math.min(error.retryAfterMs ?? 0, LONGEST_RETRY_AFTER_MS), signal);
    },
  });
  if (lostAt !== undefined) onConnection?.();
  return result;
}

/** Gives the items of one connection after another, until a connection's generator returns true for "finished". */
export async function* reconnect<Item>(
  connect: () => Promise<AsyncGenerator<Item, boolean>>,
  options: FollowOptions,
): AsyncGenerator<Item> {
  let items = await retry(connect, options);
  for (;;) {
    let failure: Error | undefined;
    try {
      if (yield* items) return;
      await sleep(PAUSE_MS, options.signal);
    } catch (error) {
      failure = error as Error;
    }
    // A connection that broke counts as the first failed attempt.
    items = await retry(
      (attempt) => (failure && attempt === 1 ? Promise.reject(failure) : connect()),
      options,
    );
  }
}

/** A reply's bytes as they come. Not every browser can iterate a stream by itself. */
export async function* readChunks(response: Response, signal?: AbortSignal): AsyncGenerator<Uint8Array> {
  const reader = response.body?.getReader();
  if (!reader) return;
  const cancel = (): Promise<void> => reader.cancel().catch(() => undefined);
  const stop = (): void => void cancel();
  // In Node, a request that has been garbage collected no longer hears its signal.
  signal?.addEventListener('abort', stop);
  try {
    signal?.throwIfAborted();
    for (let read = await reader.read(); !read.done; read = await reader.read()) yield read.value;
    signal?.throwIfAborted();
  } catch (error) {
    throw unreachable(response.url, error);
  } finally {
    signal?.removeEventListener('abort', stop);
    await cancel();
  }
}

/** An abort ends the wait early, and throws nothing. */
export function sleep(ms: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const timer = setTimeout(wake, ms);
    signal?.addEventListener('abort', wake);
    if (signal?.aborted) wake();
    function wake(): void {
      clearTimeout(timer);
      signal?.removeEventListener('abort', wake);
      resolve();
    }
  });
}
