import type { Logger } from 'pino';
import type { Taker } from '../environments/lifecycle/hand-over.ts';
import type { Gateway } from '../runs/agent-api.ts';
import { claimPatiently, newClaim, type Taken } from './claim.ts';
import type { AgentRuntime } from './runtime.ts';
import { executeAndReport, type Slot } from './take.ts';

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
  runtime: AgentRuntime,
  count: number,
  willing: () => Pick<Taker, 'agent' | 'lacking'> | undefined,
  log: Logger,
): Slots {
  const inHand = new Set<string>();
  const mustAsk = runtime.isolationMode === 'none';
  let busy = 0;

  function taker(): Taker | undefined {
    // A run that is handed on would pass by `admitUnisolated`.
    const self = busy < count && !mustAsk ? willing() : undefined;
    return self && { ...self, ...newClaim(runtime.leaseSeconds) };
  }

  async function take(taken: Taken, removals: Promise<unknown>[]): Promise<Taken | undefined> {
    const { id } = taken.claimed;
    inHand.add(id);
    let removal = Promise.resolve();
    const slot: Slot = { taker, follow: (work) => void (removal = work.catch(() => undefined)) };
    try {
      return await executeAndReport(gateway, taken, runtime, slot, log);
    } finally {
      removals.push(removal.then(() => inHand.delete(id)));
    }
  }

  return {
    inHand,
    busy: () => busy,
    async occupy(runId) {
      const removals: Promise<unknown>[] = [];
      busy += 1;
      try {
        const claim = newClaim(runtime.leaseSeconds);
        let next = await claimPatiently(claim, async () =>
          mustAsk && !(await gateway.admitUnisolated(runId)) ? undefined : gateway.claim(runId, claim),
        );
        while (next) next = await take(next, removals);
      } finally {
        await Promise.all(removals);
        busy -= 1;
      }
    },
  };
}
