import { setTimeout as delay } from 'node:timers/promises';
import type { Logger } from 'pino';

/** Does the work now and again after each pause, whether or not it failed, until stopped. */
export function repeat(
  pauseMs: number,
  work: () => Promise<void>,
  log: Logger,
): { stop: () => Promise<void> } {
  const stopping = new AbortController();
  const repeating = (async () => {
    while (!stopping.signal.aborted) {
      await work().catch((error: unknown) => {
        log.warn({ err: error }, 'background work failed, and will be tried again');
      });
      await delay(pauseMs, undefined, { signal: stopping.signal }).catch(() => undefined);
    }
  })();
  return {
    stop() {
      stopping.abort();
      return repeating;
    },
  };
}
