const PATIENCE_MS = 1000;

/** Waits a second at most, so that a server that is away does not hold up a run. Rejects if the work fails by then. */
export async function isDoneSoon(work: Promise<unknown>): Promise<boolean> {
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise<false>((resolve) => (timer = setTimeout(resolve, PATIENCE_MS, false)));
  return Promise.race([work.then(() => true), late]).finally(() => {
    clearTimeout(timer);
  });
}
