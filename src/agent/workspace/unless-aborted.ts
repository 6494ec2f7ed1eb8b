/** Gives the result of `work`, or undefined as soon as there is an abort. */
export async function unlessAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T | undefined> {
  if (signal.aborted) return undefined;
  let release = (): void => undefined;
  const aborted = new Promise<void>((resolve) => (release = resolve)).then(() => undefined);
  signal.addEventListener('abort', release);
  try {
    return await Promise.race([work, aborted]);
  } finally {
    signal.removeEventListener('abort', release);
  }
}
