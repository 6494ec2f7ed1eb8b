import type { Taker } from '../environments/lifecycle/hand-over.ts';
import type { Gateway } from '../runs/agent-api.ts';
import type { ClaimedRun } from '../runs/claim.ts';
import type { RunRef, RunResult } from '../runs/close.ts';
import { claimPatiently, isStale, type Taken } from './claim.ts';

interface Finisher {
  /** Stores the result. It may be tried again, but the slot is offered only once. */
  finish: (result: RunResult) => Promise<void>;
  /** The run that was handed on, however `finish` went. */
  next: () => Promise<Taken | undefined>;
}

export function createFinisher(gateway: Gateway, run: RunRef, offerSlot: () => Taker | undefined): Finisher {
  let offer: { taker: Taker; askedAt: number } | undefined;
  let reply: { claimed: ClaimedRun | undefined } | undefined;

  return {
    async finish(result) {
      const taker = offer ? undefined : offerSlot();
      if (taker) offer = { taker, askedAt: performance.now() };
      const claimed = await gateway.finish(run, result, taker);
      if (taker) reply = { claimed };
    },
    async next() {
      if (!offer) return undefined;
      const { taker, askedAt } = offer;
      if (reply && !isStale(askedAt, taker)) return reply.claimed && { claimed: reply.claimed, askedAt };
      // With no reply, the offer may have been taken up all the same.
      return claimPatiently(taker, () => gateway.claimHandedOn(run, taker), askedAt);
    },
  };
}
