import type { Launched } from './launch.ts';
import type { Zygote } from './zygote.ts';

/** Keeps a supervisor forked ahead. The next is forked as one ends, while the run's result is being stored. */
export function withSpare(zygote: Zygote): Zygote {
  let spare: Promise<Launched | undefined> | undefined;
  let isStopped = false;

  function replenish(): void {
    if (!isStopped) spare ??= zygote.fork().catch(() => undefined);
  }

  async function take(): Promise<Launched | undefined> {
    const taken = spare;
    spare = undefined;
    const launched = await taken;
    return launched?.requests.writable ? launched : undefined;
  }

  return {
    failure: zygote.failure,
    async fork() {
      const launched = (await take()) ?? (await zygote.fork());
      void launched?.ended.then(replenish);
      return launched;
    },
    async stop() {
      isStopped = true;
      const unused = await take();
      unused?.requests.end();
      await Promise.all([unused?.ended, zygote.stop()]);
    },
  };
}
