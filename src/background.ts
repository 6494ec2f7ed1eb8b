import type { Logger } from 'pino';

export interface Background {
  /** Lets the work go on, and logs its failure. */
  start: (work: Promise<void>) => Promise<void>;
  /** Resolves when all that was started has ended. */
  stop: () => Promise<void>;
}

/** For work that may wait for minutes on another machine, and must hold up nothing else meanwhile. */
export function createBackground(log: Logger): Background {
  const underWay = new Set<Promise<void>>();
  return {
    start(work) {
      const followed = work
        .catch((error: unknown) => {
          log.warn({ err: error }, 'background work failed');
        })
        .finally(() => underWay.delete(followed));
      underWay.add(followed);
      return Promise.resolve();
    },
    async stop() {
      await Promise.all(underWay);
    },
  };
}
