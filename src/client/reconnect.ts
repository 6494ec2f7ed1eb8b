import { ApiError, unreachable } from './error.ts';

const FIRST_PAUSE_MS = 200;
const LONGEST_PAUSE_MS = 3000;
const LONGEST_ASKED_MS = 10 * 60 * 1000;
const PASSING_STATUSES = [0, 429, 502, 503, 504];

export interface FollowOptions {
  /** Stops it, by throwing the signal's reason. */
  signal?: AbortSignal;
  /** How long the server may stay away before its error is thrown. By default, for ever. */
  patienceMs?: number;
  /** Called with the error when the server goes away, and with nothing when it is back. */
  onConnection?: (lost?: ApiError) => void;
}

interface Reconnection {
  /** Notes that the server answered. */
  reached(): void;
  /** Waits before the next try. Throws an error that trying again will not fix. */
  pause(error?: unknown): Promise<void>;
}

export function createReconnection({
  signal,
  patienceMs = Infinity,
  onConnection,
}: FollowOptions): Reconnection {
  let lostAt: number | undefined;
  let pauseMs = FIRST_PAUSE_MS;
  return {
    reached() {
      if (lostAt !== undefined) onConnection?.();
      lostAt = undefined;
      pauseMs = FIRST_PAUSE_MS;
    },
    async pause(error) {
      signal?.throwIfAborted();
      if (error !== undefined) {
        if (!(error instanceof ApiError && PASSING_STATUSES.includes(error.status))) throw error as Error;
        if (lostAt === undefined) onConnection?.(error);
        lostAt ??= Date.now();
        if (Date.now() - lostAt >= patienceMs) throw error;
      }
      const askedMs = error instanceof ApiError ? (error.retryAfterMs ?? 0) : 0;
      await sleep(Math.max(pauseMs, Math.min(askedMs, LONGEST_ASKED_MS)), signal);
      signal?.throwIfAborted();
      pauseMs = Math.min(pauseMs * 2, LONGEST_PAUSE_MS);
    },
  };
}

/** Makes a call that is safe to repeat, until the server answers it. */
export async function persist<Result>(call: () => Promise<Result>, options: FollowOptions): Promise<Result> {
  const reconnection = createReconnection(options);
  for (;;) {
    try {
      return await call();
    } catch (error) {
      await reconnection.pause(error);
    }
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

/** An abort only cuts it short. */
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
