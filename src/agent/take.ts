import type { Logger } from 'pino';
import type { Taker } from '../environments/lifecycle/hand-over.ts';
import type { RunResult } from '../environments/runs/close.ts';
import type { Gateway } from '../environments/runs/gateway.ts';
import { claimPatiently, isStale, type Taken } from './claim.ts';
import { executeRun } from './execute-run.ts';
import { holdLease } from './lease.ts';
import type { Site } from './site.ts';

/** Without the cause, which is not masked and may be the very thing that cannot be stored. */
const UNRECORDED: RunResult = {
  status: 'failed',
  error: {
    code: 'internal_error',
    message: "Grainyard could not store this run's log or result, so its effects are unknown.",
    hint: "The agent's log has the cause, under the run's id.",
  },
};

/** The place that a run has in its agent. */
export interface Slot {
  /** Undefined while other work may be waiting, which must then have its turn. */
  taker: () => Taker | undefined;
  /** Is given the removal of the run's files, if that goes on. */
  follow: (removal: Promise<void>) => void;
}

/** Sees a run through to its stored result. Gives the run that was handed on from it, if any. */
export async function seeThrough(
  gateway: Gateway,
  taken: Taken,
  site: Site,
  slot: Slot,
  agentLog: Logger,
): Promise<Taken | undefined> {
  const { claimed } = taken;
  const { environmentId: environment, id: run, grain, phase } = claimed;
  const log = agentLog.child({ environment, run, grain, phase });
  const lease = holdLease(gateway, claimed, site.leaseSeconds, taken.askedAt);
  log.info('run started');
  let offer: { taker: Taker; askedAt: number } | undefined;
  try {
    const result = await executeRun(gateway, claimed, lease, site, slot.follow);
    const taker = slot.taker();
    offer = taker && { taker, askedAt: performance.now() };
    let tries = 0;
    const next = await lease.persist(() =>
      gateway.finish(claimed, result, ++tries === 1 ? taker : undefined),
    );
    log.info({ status: result.status }, 'run finished');
    if (offer && tries === 1 && !isStale(offer.askedAt, offer.taker))
      return next && { claimed: next, askedAt: offer.askedAt };
  } catch (error) {
    if (lease.lost.aborted) {
      log.warn('run given up: it was closed, or its lease ran out');
    } else {
      log.error({ err: error }, 'the run could not be recorded');
      await lease.persist(() => gateway.finish(claimed, UNRECORDED));
    }
  } finally {
    lease.release();
  }
  if (!offer) return undefined;
  // The offer may have been taken up with no reply, or with a late one.
  const { taker, askedAt } = offer;
  return claimPatiently(taker, () => gateway.claimHandedOn(claimed, taker), askedAt);
}
