import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, constants, openSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';

// These locks are flock(2), which the kernel frees however its holder ends. Node has no call for it, so Linux runs the
// `flock` program, and macOS locks a file while opening it.

/** macOS's flag for taking flock(2) on opening. Node has no name for it. */
const O_EXLOCK = 0x20;
const OPEN_OR_CREATE = constants.O_RDWR | constants.O_CREAT;
const POLL_MS = 50;

export interface Lock {
  release: () => void;
}

interface LockOptions {
  /** The environment of the `flock` program. By default, this process's. */
  env?: Record<string, string>;
  /** With a signal, `flock` waits for the lock until the signal aborts. */
  signal?: AbortSignal;
}

/** Undefined when someone else holds the lock. */
export function tryLock(file: string): Promise<Lock | undefined> {
  return takeLock(file, OPEN_OR_CREATE, {});
}

/** Does `work` while nobody else on this machine holds `file`. An abort ends the wait for the lock. */
export async function withLock<T>(
  file: string,
  { env, signal }: Required<LockOptions>,
  work: () => Promise<T>,
): Promise<T> {
  let lock: Lock | undefined;
  try {
    // macOS has no wait that can be aborted, so there this polls.
    while (!(lock = await takeLock(file, OPEN_OR_CREATE, { env, signal })))
      await delay(POLL_MS, undefined, { signal });
    return await work();
  } catch (error) {
    signal.throwIfAborted();
    throw error;
  } finally {
    lock?.release();
  }
}

/** Whether nobody holds a lock on a file or directory. A missing path is free, and an unreadable one may not be. */
export async function isFree(path: string, env: Record<string, string>): Promise<boolean> {
  try {
    const lock = await takeLock(path, constants.O_RDONLY, { env });
    lock?.release();
    return lock !== undefined;
  } catch (error) {
    const { syscall, code } = error as NodeJS.ErrnoException;
    if (syscall !== 'open') throw error;
    return code === 'ENOENT';
  }
}

async function takeLock(path: string, flags: number, options: LockOptions): Promise<Lock | undefined> {
  const descriptor =
    process.platform === 'darwin' ? openLocked(path, flags) : await openThenLock(path, flags, options);
  if (descriptor === undefined) return undefined;
  return {
    release() {
      closeSync(descriptor);
    },
  };
}

function openLocked(path: string, flags: number): number | undefined {
  try {
    return openSync(path, flags | O_EXLOCK | constants.O_NONBLOCK, 0o600);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'EAGAIN') return undefined;
    throw error;
  }
}

async function openThenLock(path: string, flags: number, options: LockOptions): Promise<number | undefined> {
  const descriptor = openSync(path, flags, 0o600);
  let isLocked = false;
  try {
    isLocked = await runFlock(descriptor, options);
    return isLocked ? descriptor : undefined;
  } finally {
    if (!isLocked) closeSync(descriptor);
  }
}

/** The lock belongs to the open file, so this process keeps it after the `flock` program has exited. */
async function runFlock(descriptor: number, { env, signal }: LockOptions): Promise<boolean> {
  const flock = spawn('flock', signal ? ['3'] : ['-n', '3'], {
    stdio: ['ignore', 'ignore', 'pipe', descriptor],
    // Ctrl-C in the terminal lets runs finish, so it must not reach a `flock` that waits for one of them.
    detached: true,
    env,
    signal,
  });
  let stderr = '';
  flock.stderr?.on('data', (chunk: Buffer) => (stderr += chunk.toString()));
  await once(flock, 'close').catch((error: unknown) => {
    throw new Error(`locking takes the flock program of util-linux (${(error as Error).message})`);
  });
  if (flock.exitCode !== 0 && stderr) throw new Error(stderr.trim());
  return flock.exitCode === 0;
}
