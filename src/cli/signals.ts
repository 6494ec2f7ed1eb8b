import { constants } from 'node:os';

/** npm passes on the Ctrl-C that the terminal has already sent us, so one key press can arrive twice. */
const ECHO_MS = 1000;

/** Aborts at the first request to stop. A later request ends the process without waiting. */
export function listenForStop(): AbortSignal {
  const controller = new AbortController();
  let firstAt: number | undefined;
  for (const signal of ['SIGINT', 'SIGTERM'] as const) {
    process.on(signal, () => {
      firstAt ??= performance.now();
      if (performance.now() - firstAt > ECHO_MS) process.exit(128 + constants.signals[signal]);
      controller.abort();
    });
  }
  return controller.signal;
}
