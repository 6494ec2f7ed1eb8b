import { mkdir } from 'node:fs/promises';
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Forked } from './accept-connection.ts';
import type { Launched } from './launch.ts';
import { unlessAborted } from './unless-aborted.ts';
import { type Runner, startZygote, type Zygote } from './zygote.ts';

/** A runner that cannot warm up must not cost every run the attempt. */
const RETRY_MS = 60_000;

/** An agent's warm runners, each started when first needed and replaced when it is gone. */
export interface WarmRunners {
  /** Gives a run's supervisor, or why there is none. */
  fork: (runner: Runner, signal: AbortSignal) => Promise<Launched | string>;
  stop: () => Promise<void>;
}

/** With `namespaces`, every run that they serve must be isolated in that way. */
export function createWarmRunners(agentDirectory: string, namespaces = false): WarmRunners {
  const zygotes = new Map<string, Zygote>();
  let isStopped = false;

  function forget(key: string, zygote: Zygote): void {
    if (zygotes.get(key) === zygote) zygotes.delete(key);
  }

  function obtain(key: string, runner: Runner): Zygote {
    const known = zygotes.get(key);
    if (known) return known;
    const zygote = withSpare(startZygote(runner, agentDirectory, namespaces));
    zygotes.set(key, zygote);
    void zygote.failure.then((failure) => {
      if (failure !== undefined) setTimeout(forget, RETRY_MS, key, zygote).unref();
    });
    return zygote;
  }

  async function fork(runner: Runner, signal: AbortSignal, isRetry = false): Promise<Launched | string> {
    if (process.platform !== 'linux') return 'a warm runner takes Linux';
    const key = JSON.stringify(runner);
    if (!zygotes.has(key)) await mkdir(agentDirectory, { recursive: true, mode: 0o700 });
    if (isStopped) return 'the agent is stopping';
    const zygote = obtain(key, runner);
    await unlessAborted(zygote.failure, signal);
    signal.throwIfAborted();
    const launched = (await zygote.failure) ?? (await zygote.fork());
    if (launched !== undefined) return launched;
    forget(key, zygote);
    return isRetry ? 'the warm runner has ended' : fork(runner, signal, true);
  }

  return {
    // A file system with no sockets, say, is no reason to fail a run.
    fork: (runner, signal) =>
      fork(runner, signal).catch((error: unknown) => {
        signal.throwIfAborted();
        return (error as Error).message;
      }),
    async stop() {
      isStopped = true;
      await Promise.all([...zygotes.values()].map((zygote) => zygote.stop()));
    },
  };
}

const LONGEST_END_MS = 2000;

/** Keeps a supervisor forked ahead, so that a run need not wait for that. */
function withSpare(zygote: Zygote): Zygote {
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
