import type { Logger } from 'pino';
import type { Taker } from '../environments/lifecycle/hand-over.ts';
import type { Gateway } from '../runs/agent-api.ts';
import type { RunResult } from '../runs/close.ts';
import type { LogEnd } from '../runs/store/log.ts';
import type { Taken } from './claim.ts';
import { executeRun } from './execute-run.ts';
import { createFinisher } from './finisher.ts';
import { holdLease } from './lease.ts';
import type { AgentRuntime } from './runtime.ts';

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
export async function executeAndReport(
  gateway: Gateway,
  taken: Taken,
  runtime: AgentRuntime,
  slot: Slot,
  agentLog: Logger,
): Promise<Taken | undefined> {
  const { claimed } = taken;
  const { environmentId: environment, id: run, grain, phase } = claimed;
  const log = agentLog.child({ environment, run, grain, phase });
  const lease = holdLease(gateway, claimed, runtime.leaseSeconds, taken.askedAt);
  log.info('run started');
  const finisher = createFinisher(gateway, claimed, slot.taker);
  let logEnd: LogEnd | undefined;

  async function finishUnrecorded(end: LogEnd | undefined): Promise<void> {
    if (end) await lease.retry(() => gateway.log(claimed, end.offset, end.data)).catch(() => undefined);
    await lease.retry(() => finisher.finish(UNRECORDED));
  }

  try {
    const result = await executeRun(gateway, claimed, lease, runtime, slot.follow);
    logEnd = result.logEnd;
    await lease.retry(() => finisher.finish(result));
    log.info({ status: result.status }, 'run finished');
  } catch (error) {
    if (lease.lost.aborted) {
      log.warn('run given up: it was closed, or its lease ran out');
    } else {
      log.error({ err: error }, 'the run could not be recorded');
      await finishUnrecorded(logEnd).catch((err: unknown) => {
        log.error({ err }, 'run given up: it could not be closed');
      });
    }
  } finally {
    lease.release();
  }
  return finisher.next();
}
