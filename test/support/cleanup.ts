import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const cleanups: (() => unknown)[] = [];

/** Undoes something when the test file ends. A worker loads this module once, so it cannot use `afterAll` itself. */
export function afterFile(cleanup: () => unknown) {
  cleanups.push(cleanup);
}

/** Removed after all else is undone, since a server that was started earlier may be writing to it. */
export async function temporaryDirectory() {
  const directory = await mkdtemp(join(tmpdir(), 'grainyard-test-'));
  cleanups.unshift(() => rm(directory, { recursive: true, force: true }));
  return directory;
}

/** Last first, and all of them even when one fails. */
export async function cleanUp() {
  try {
    await cleanups.pop()?.();
  } finally {
    if (cleanups.length > 0) await cleanUp();
  }
}
