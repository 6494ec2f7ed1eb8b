import { access, chmod, constants, mkdir, readdir } from 'node:fs/promises';
import path from 'node:path';
import { type Lock, tryLock } from '../file-lock.ts';
import { Refusal } from '../problem.ts';

/** Makes the data directory if need be, and keeps other servers out of it until the lock is released. */
export async function claimDataDirectory(directory: string): Promise<Lock> {
  await prepareDataDirectory(directory);
  const lock = await tryLock(path.join(directory, 'lock')).catch((error: unknown) => {
    throw unusable(directory, error);
  });
  if (lock) return lock;
  throw new Refusal('conflict', {
    code: 'data_directory_in_use',
    message: `Another Grainyard server is using the data directory ${directory}.`,
    hint: 'Stop it, or give this one its own with --data-dir.',
  });
}

export async function prepareDataDirectory(directory: string): Promise<void> {
  try {
    await mkdir(directory, { recursive: true, mode: 0o700 });
    // One that already holds files may be shared, as /tmp is, so its mode is its owner's business.
    if ((await readdir(directory)).length === 0) await chmod(directory, 0o700).catch(ignoreForeignOwner);
    await access(directory, constants.W_OK);
  } catch (error) {
    throw unusable(directory, error);
  }
}

function unusable(directory: string, error: unknown): Refusal {
  return new Refusal('invalid', {
    code: 'data_directory_unusable',
    message: `Cannot use the data directory ${directory}: ${(error as Error).message}.`,
    hint: 'Choose another with --data-dir.',
  });
}

/** A mounted volume may be writable yet belong to root. */
function ignoreForeignOwner(error: unknown): void {
  if ((error as NodeJS.ErrnoException).code !== 'EPERM') throw error;
}
