import { chmod, mkdir, readdir } from 'node:fs/promises';
import path from 'node:path';
import { Refusal } from '../problem.ts';
import { type Lock, tryLock } from './lock.ts';

/** Makes the data directory if need be, and keeps other servers out of it until the lock is released. */
export async function claimDataDirectory(directory: string): Promise<Lock> {
  const lock = await prepareAndLock(directory).catch((error: unknown) => {
    throw new Refusal('invalid', {
      code: 'data_directory_unusable',
      message: `Cannot use the data directory ${directory}: ${(error as Error).message}.`,
      hint: 'Choose another with --data-dir.',
    });
  });
  if (lock) return lock;
  throw new Refusal('conflict', {
    code: 'data_directory_in_use',
    message: `Another Grainyard server is using the data directory ${directory}.`,
    hint: 'Stop it, or give this one its own with --data-dir.',
  });
}

async function prepareAndLock(directory: string): Promise<Lock | undefined> {
  await mkdir(directory, { recursive: true, mode: 0o700 });
  // One that already holds files may be shared, as /tmp is, so its mode is its owner's business.
  if ((await readdir(directory)).length === 0) await chmod(directory, 0o700).catch(ignoreForeignOwner);
  return tryLock(path.join(directory, 'lock'));
}

/** A mounted volume may be writable yet belong to root. */
function ignoreForeignOwner(error: unknown): void {
  if ((error as NodeJS.ErrnoException).code !== 'EPERM') throw error;
}
