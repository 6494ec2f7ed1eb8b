/** Node fires a longer timer at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** A signal that aborts after any number of seconds, unless it is cleared first. */
export function startTimeLimit(seconds: number): { signal: AbortSignal; clear: () => void } {
  const limit = new AbortController();
  let timer: NodeJS.Timeout;
  const wait = (ms: number): void => {
    const step = Math.min(ms, LONGEST_TIMER_MS);
    timer = setTimeout(() => {
      if (ms > step) wait(ms - step);
      else limit.abort();
    }, step);
  };
  wait(seconds * 1000);
  return {
    signal: limit.signal,
    clear() {
      clearTimeout(timer);
    },
  };
}
