import { spawnSync } from 'node:child_process';
import { closeSync, constants, openSync } from 'node:fs';

/** macOS's flag for taking flock(2) on opening. Node has no name for it. */
const O_EXLOCK = 0x20;
const OPEN = constants.O_RDWR | constants.O_CREAT;

export interface Lock {
  release: () => void;
}

/** Takes flock(2) on a file, which the kernel frees however this process ends. Undefined when it is held. */
export function tryLock(file: string): Lock | undefined {
  const descriptor = process.platform === 'darwin' ? openLocked(file) : openThenLock(file);
  if (descriptor === undefined) return undefined;
  return {
    release() {
      closeSync(descriptor);
    },
  };
}

function openLocked(file: string): number | undefined {
  try {
    return openSync(file, OPEN | O_EXLOCK | constants.O_NONBLOCK, 0o600);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'EAGAIN') return undefined;
    throw error;
  }
}

/** The lock belongs to the open file, so it stays with us after the `flock` program has exited. */
function openThenLock(file: string): number | undefined {
  const descriptor = openSync(file, OPEN, 0o600);
  const { status, error, stderr } = spawnSync('flock', ['-n', '3'], {
    stdio: ['ignore', 'ignore', 'pipe', descriptor],
    encoding: 'utf8',
  });
  if (status === 0) return descriptor;
  closeSync(descriptor);
  if (error) throw new Error(`locking it takes the flock program of util-linux (${error.message})`);
  if (stderr) throw new Error(stderr.trim());
  return undefined;
}
