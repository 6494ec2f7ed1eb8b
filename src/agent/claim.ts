import { randomUUID } from 'node:crypto';
import { setTimeout as delay } from 'node:timers/promises';
import { isDatabaseUnavailable } from '../db/errors.ts';
import type { Claim, ClaimedRun } from '../runs/claim.ts';
import { termOf } from './lease.ts';

const RETRY_MS = 250;

/** A run that is this agent's, with the time on `performance.now()` from which it counts the lease. */
export interface Taken {
  claimed: ClaimedRun;
  askedAt: number;
}

export function newClaim(leaseSeconds: number): Claim {
  return { token: randomUUID(), seconds: termOf(leaseSeconds) };
}

/** A claim whose reply was lost may have gone through, so it is repeated for as long as its lease would last. */
export async function claimPatiently(
  claim: Claim,
  ask: () => Promise<ClaimedRun | undefined>,
  since = performance.now(),
): Promise<Taken | undefined> {
  for (const giveUpAt = since + claim.seconds * 1000; ;) {
    const askedAt = performance.now();
    try {
      const claimed = await ask();
      if (!claimed) return undefined;
      if (!isStale(askedAt, claim) || askedAt > giveUpAt) return { claimed, askedAt };
    } catch (error) {
      if (!isDatabaseUnavailable(error)) throw error;
      if (askedAt > giveUpAt) return undefined;
      await delay(RETRY_MS);
    }
  }
}

/** A wait for the environment's lock uses up the lease as the agent counts it. Asking again starts it afresh. */
export function isStale(askedAt: number, { seconds }: Claim): boolean {
  return performance.now() - askedAt > (seconds * 1000) / 2;
}
