import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Launched } from './launch.ts';
import type { Zygote } from './zygote.ts';

/** Keeps a supervisor forked ahead, so that a run need not wait for that. */
export function withSpare(zygote: Zygote): Zygote {
  let spare: Promise<Launched | undefined> | undefined;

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
      await Promise.all([unused?.ended, zygote.stop()]);
    },
  };
}
