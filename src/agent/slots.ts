import type { Logger } from 'pino';
import type { Gateway } from '../environments/runs/gateway.ts';
import type { Taker } from '../environments/runs/jobs.ts';
import type { Site } from './site.ts';
import { takeRun } from './take.ts';

export interface Slots {
  /** Does a run, and then each that is handed on from the one before. */
  occupy: (runId: string) => Promise<void>;
  busy: () => number;
  /** The runs that are under way, or whose files are being removed. */
  inHand: ReadonlySet<string>;
}

/** The queue fills an idle slot at once, so while there is one, a run that is handed on passes no other. */
export function createSlots(
  gateway: Gateway,
  site: Site,
  count: number,
  taker: () => Taker | undefined,
  log: Logger,
): Slots {
  const inHand = new Set<string>();
  let busy = 0;

  async function take(runId: string, removals: Promise<unknown>[]): Promise<string | undefined> {
    if (inHand.has(runId)) return undefined;
    inHand.add(runId);
    let removal = Promise.resolve();
    const slot = {
      taker: () => (busy < count ? taker() : undefined),
      follow: (work: Promise<void>) => (removal = work.catch(() => undefined)),
    };
    try {
      return await takeRun(gateway, runId, site, slot, log);
    } finally {
      removals.push(removal.then(() => inHand.delete(runId)));
    }
  }

  return {
    inHand,
    busy: () => busy,
    async occupy(runId) {
      const removals: Promise<unknown>[] = [];
      busy += 1;
      try {
        for (let next: string | undefined = runId; next !== undefined;) next = await take(next, removals);
      } finally {
        await Promise.all(removals);
        busy -= 1;
      }
    },
  };
}
