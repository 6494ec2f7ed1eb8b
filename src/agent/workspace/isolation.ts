export interface Isolation {
  enabled: boolean;
  /** Paths that runs must not see, such as the data directory. */
  hide: string[];
}

export function probeIsolation(
  _env: Record<string, string>,
): Promise<{ available: true } | { available: false; reason: string }> {
  return Promise.resolve({ available: false, reason: 'This version sets up no namespaces.' });
}
