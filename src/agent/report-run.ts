import type { Logger } from 'pino';
import type { AgentApi, Assignment } from '../protocol/api.ts';
import type { Output, RunResult } from '../protocol/messages.ts';
import { executeRun } from './execute-run.ts';
import { leaveForRescue } from './housekeeping.ts';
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

export interface Claimed {
  assignment: Assignment;
  /** The time on `performance.now()` from which the agent counts the lease. */
  leasedAt: number;
}

/** Executes a run under its lease and has its result stored. `follow` is given the removal of its files, if that goes on. */
export async function executeAndReport(
  agentApi: Pick<AgentApi, 'forRun' | 'recover'>,
  { assignment, leasedAt }: Claimed,
  runtime: AgentRuntime,
  follow: (removal: Promise<void>) => void,
  agentLog: Logger,
): Promise<void> {
  const { environmentId: environment, id: run, grain, phase } = assignment;
  const log = agentLog.child({ environment, run, grain, phase });
  const api = agentApi.forRun(assignment.token);
  const lease = holdLease(api, runtime, leasedAt, assignment.isConfirmed);
  log.info('run started');
  let logEnd: Output | undefined;

  async function finishUnrecorded(end: Output | undefined): Promise<void> {
    if (end) await lease.retry(() => api.appendOutput(end)).catch(() => undefined);
    await lease.retry(() => api.finish(UNRECORDED));
  }

  try {
    const result = await executeRun({ agentApi, api, assignment, lease, runtime, follow });
    logEnd = result.logEnd;
    await lease.retry(() => api.finish(result));
    log.info({ status: result.status }, 'run finished');
  } catch (error) {
    if (lease.lost.aborted) {
      log.warn('run given up: it was closed, or its lease ran out');
      if (lease.needsRescue()) leaveForRescue(runtime, run);
    } else {
      log.error({ err: error }, 'the run could not be recorded');
      await finishUnrecorded(logEnd).catch((err: unknown) => {
        log.error({ err }, 'run given up: it could not be closed');
      });
    }
  } finally {
    lease.release();
  }
}
