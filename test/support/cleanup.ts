const cleanups: (() => unknown)[] = [];

/** Undoes something when the test file ends. A worker loads this module once, so it cannot use `afterAll` itself. */
export function afterFile(cleanup: () => unknown) {
  cleanups.push(cleanup);
}

/** Last first, and all of them even when one fails. */
export async function cleanUp() {
  try {
    await cleanups.pop()?.();
  } finally {
    if (cleanups.length > 0) await cleanUp();
  }
}
