import { setTimeout as delay } from 'node:timers/promises';
import { Refusal } from '../../../problem.ts';

const FIRST_PAUSE_MS = 100;
const LONGEST_PAUSE_MS = 5000;

const stopping = new AbortController();
process.on('SIGINT', () => {
  stopping.abort();
});

/** The run was cancelled, is out of time, or has lost its agent. */
export function isStopped(): boolean {
  return stopping.signal.aborted;
}

export function throwIfStopped(): void {
  if (isStopped()) throw new Refusal('conflict', { code: 'cancelled', message: 'The run was stopped.' });
}

/** Asks, less and less often, until there is an answer or the run is stopped. */
export async function poll<Answer>(ask: () => Promise<Answer | undefined>): Promise<Answer> {
  for (let pause = FIRST_PAUSE_MS; ; pause = Math.min(pause * 1.5, LONGEST_PAUSE_MS)) {
    const answer = await ask();
    if (answer !== undefined) return answer;
    await delay(pause, undefined, { signal: stopping.signal }).catch(throwIfStopped);
  }
}
