import { randomUUID } from 'node:crypto';
import { setTimeout as delay } from 'node:timers/promises';
import type { Logger } from 'pino';
import { isDatabaseAway } from '../db/errors.ts';
import type { ClaimedRun } from '../environments/runs/claim.ts';
import type { RunResult } from '../environments/runs/close.ts';
import type { Gateway } from '../environments/runs/gateway.ts';
import type { Taker } from '../environments/runs/jobs.ts';
import { executeRun } from './execute-run.ts';
import { holdLease, termOf } from './lease.ts';
import type { Site } from './site.ts';

const RETRY_MS = 250;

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

/** Claims a run and, unless someone else has it, sees it through to its stored result. Gives the run to take next. */
export async function takeRun(
  gateway: Gateway,
  runId: string,
  site: Site,
  slot: Slot,
  agentLog: Logger,
): Promise<string | undefined> {
  const { claimed, askedAt } = await claim(gateway, runId, termOf(site.leaseSeconds));
  if (!claimed) return undefined;
  const { environmentId: environment, grain, phase } = claimed;
  const log = agentLog.child({ environment, run: runId, grain, phase });
  const lease = holdLease(gateway, claimed, site.leaseSeconds, askedAt);
  log.info('run started');
  try {
    const result = await executeRun(gateway, claimed, lease, site, slot.follow);
    const next = await lease.persist(() => gateway.finish(claimed, result, slot.taker()));
    log.info({ status: result.status }, 'run finished');
    return next;
  } catch (error) {
    if (lease.lost.aborted) {
      log.warn('run given up: it was closed, or its lease ran out');
    } else {
      log.error({ err: error }, 'the run could not be recorded');
      await lease.persist(() => gateway.finish(claimed, UNRECORDED));
    }
    return undefined;
  } finally {
    lease.release();
  }
}

/** A claim whose reply was lost may have gone through, so it is repeated for as long as its lease would last. */
async function claim(
  gateway: Gateway,
  runId: string,
  seconds: number,
): Promise<{ claimed?: ClaimedRun; askedAt: number }> {
  const token = randomUUID();
  for (const giveUpAt = performance.now() + seconds * 1000; ;) {
    const askedAt = performance.now();
    try {
      const claimed = await gateway.claim(runId, { token, seconds });
      // A wait for the environment's lock uses up the lease as the agent counts it. Asking again starts it afresh.
      const isStale = performance.now() - askedAt > (seconds * 1000) / 2;
      if (!claimed || !isStale || askedAt > giveUpAt) return { claimed, askedAt };
    } catch (error) {
      if (!isDatabaseAway(error)) throw error;
      if (askedAt > giveUpAt) return { askedAt };
      await delay(RETRY_MS);
    }
  }
}
