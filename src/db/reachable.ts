import type { Queries } from './database.ts';

const PATIENCE_MS = 2000;

/** Answers in time even when the database neither replies nor refuses. */
export function isReachable(queries: Queries): Promise<boolean> {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, PATIENCE_MS, false);
    const settle = (reachable: boolean) => (): void => {
      clearTimeout(timer);
      resolve(reachable);
    };
    queries.$queryRaw`SELECT 1`.then(settle(true), settle(false));
  });
}
