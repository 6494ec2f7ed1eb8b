import { spawn } from 'node:child_process';
import { once, setMaxListeners } from 'node:events';
import { text } from 'node:stream/consumers';
import type { WarmRunner } from '../../grains/sdk/workspace.ts';
import { acceptConnection, type Forked } from './accept-connection.ts';
import { entryArgs } from './launch.ts';
import { encodeRequest } from './messages.ts';
import { unlessAborted } from './unless-aborted.ts';

/** These two only end a wait for a runner that hangs. */
const LONGEST_WARM_UP_MS = 120_000;
const LONGEST_FORK_MS = 20_000;

/** One that loads nothing forks supervisors for the runs of any kind. */
export type Runner = WarmRunner | Pick<WarmRunner, 'python' | 'env'>;

/** A warm runner's process: see `supervisor/zygote.py`. */
export interface Zygote {
  /** Settles with undefined once it is warm, or with why it never will be. */
  failure: Promise<string | undefined>;
  /** Undefined when it is gone or outdated. */
  fork: () => Promise<Forked | undefined>;
  /** The runs that it has forked carry on. */
  stop: () => Promise<void>;
}

/** It warms up, and meets the agent, in `directory`, which no isolated run can reach. */
export function startZygote(runner: Runner, directory: string, namespaces: boolean): Zygote {
  const entry = entryArgs('zygote');
  const args = 'preloader' in runner ? [...entry, runner.preloader, ...runner.args] : ['-I', '-S', ...entry];
  const child = spawn(runner.python, args, {
    env: runner.env,
    cwd: directory,
    // A Ctrl-C is for the agent, which lets its runs finish.
    detached: true,
  });
  // This comes first: with no file descriptor to spare, the child has no streams and reports an error later.
  const gone = once(child, 'exit').then(
    () => 'it was stopped',
    (error: unknown) => (error as Error).message,
  );
  for (const stream of [child.stdin, child.stdout]) stream.on('error', () => undefined);
  const complaint = text(child.stderr).catch(() => '');
  const ended = new AbortController();
  setMaxListeners(0, ended.signal);
  void gone.then(() => {
    ended.abort();
  });

  /** Undefined when the runner ends first. It is killed if it takes too long. */
  async function unlessStuck<T>(work: Promise<T>, ms: number): Promise<T | undefined> {
    const timer = setTimeout(() => child.kill('SIGKILL'), ms);
    return unlessAborted(work, ended.signal).finally(() => {
      clearTimeout(timer);
    });
  }

  async function explain(): Promise<string> {
    const cause = await gone;
    return (await complaint).trim().split('\n').at(-1) || cause;
  }

  return {
    failure: unlessStuck(once(child.stdout, 'data'), LONGEST_WARM_UP_MS).then((ready) =>
      ready ? undefined : explain(),
    ),
    fork: () =>
      acceptConnection(directory, (address, connected) => {
        child.stdin.write(
          encodeRequest({ directory, ...address, namespaces: namespaces ? 'true' : undefined }),
        );
        return unlessStuck(connected, LONGEST_FORK_MS);
      }),
    async stop() {
      child.stdin.end();
      await unlessStuck(gone, LONGEST_FORK_MS);
    },
  };
}
