import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { execa } from 'execa';
import { findPython } from './python.ts';

// Node has no flock(2), the one lock that the kernel frees when its holder dies. This holds it until its input ends.
const holder = `
import fcntl, sys
with open(sys.argv[1], "w") as file:
    fcntl.flock(file, fcntl.LOCK_EX)
    print(flush=True)
    sys.stdin.read()
`;

const tester =
  'import fcntl, os, sys; fcntl.flock(os.open(sys.argv[1], os.O_RDONLY), fcntl.LOCK_EX | fcntl.LOCK_NB)';

/** Whether nobody holds a lock on it. */
export async function isFree(path: string, env: Record<string, string>): Promise<boolean> {
  const { failed } = await execa(await findPython(env), ['-I', '-S', '-c', tester, path], {
    env,
    extendEnv: false,
    reject: false,
  });
  return !failed || !existsSync(path);
}

/** Does `work` while nobody else on this machine holds `file`. An abort ends the wait for it. */
export async function withLock<T>(
  file: string,
  { env, signal }: { env: Record<string, string>; signal: AbortSignal },
  work: () => Promise<T>,
): Promise<T> {
  const options = { env, extendEnv: false, detached: true, reject: false };
  const holding = execa(await findPython(env), ['-I', '-S', '-c', holder, file], options);
  try {
    const ended = await Promise.race([
      once(holding.stdout, 'data', { signal }).then(() => undefined),
      holding,
    ]);
    if (ended) throw new Error(`${file} could not be locked: ${ended.stderr}`, { cause: ended });
    return await work();
  } catch (error) {
    signal.throwIfAborted();
    throw error;
  } finally {
    holding.kill('SIGKILL');
    await holding;
  }
}
