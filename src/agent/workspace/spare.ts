import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Forked } from './meet.ts';
import type { Zygote } from './zygote.ts';

const LONGEST_END_MS = 2000;

/** Keeps a supervisor forked ahead, so that a run need not wait for that. */
export function withSpare(zygote: Zygote): Zygote {
  let spare: Promise<Forked | undefined> | undefined;

  return {
    failure: zygote.failure,
    async fork() {
      const taken = spare;
      // The run that takes this one goes first.
      spare = nextTurn()
        .then(zygote.fork)
        .catch(() => undefined);
      const ready = await taken;
      return ready?.requests.writable ? ready : zygote.fork();
    },
    async stop() {
      const unused = await spare;
      unused?.requests.end();
      if (unused) setTimeout(unused.hangUp, LONGEST_END_MS).unref();
      await Promise.all([unused?.ended, zygote.stop()]);
    },
  };
}
