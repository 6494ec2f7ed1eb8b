import type { DatabaseContext } from '../environments/context.ts';
import { advance, cancelSteps } from '../environments/engine/advance.ts';
import type { EngineEvent } from '../environments/engine/decide.ts';
import type { ApprovalRequest } from '../environments/planning/gates.ts';
import type { Stage } from '../environments/planning/render-step.ts';
import { type Lookup, rememberSecrets, withEnvironment } from '../environments/store/lock.ts';
import { cancelRuns, type RunRef } from '../environments/store/runs.ts';
import type { RunResult } from '../protocol/messages.ts';
import { prepareReview } from './plan-review.ts';
import { saveFindings } from './store/findings.ts';
import { unclaim } from './store/leases.ts';
import { type ClosedRun, type ExpectedState, saveResult } from './store/results.ts';
import { appendTasks } from './store/tasks.ts';

/** Commits a run's status, its outputs and the next runs together. False if the run was not as expected. */
export function closeRun(
  context: DatabaseContext,
  run: { id: string; environmentId: string | Lookup },
  expected: ExpectedState,
  result: RunResult,
): Promise<boolean> {
  return withEnvironment(context, run.environmentId, async (locked) => {
    const { tasksEnd, plan, status } = result;
    if (tasksEnd) await appendTasks(locked.tx, run.id, tasksEnd.offset, tasksEnd.items);
    const approvals = plan && status === 'succeeded' ? await prepareReview(locked, run.id, plan) : undefined;
    const closed = await saveResult(locked, run.id, expected, result);
    if (!closed) return false;
    const { path, phase } = closed;
    locked.events.push({ type: 'run', runId: run.id, path, phase, status });
    locked.topics.push(`log:${run.id}`);
    await rememberSecrets(locked, result.secrets ?? []);
    await saveFindings(locked, { ...closed, id: run.id }, result);
    await advance(locked, eventFor(closed, result, approvals));
    return true;
  });
}

/** A run whose claim nobody confirmed has executed nothing: its reply was lost, or the agent had gone. */
export function requeueRun(context: DatabaseContext, { id, environmentId }: RunRef): Promise<void> {
  return withEnvironment(context, environmentId, async (locked) => {
    const run = await unclaim(locked.tx, id);
    if (!run) return;
    if (run.cancelRequested) return cancelSteps(locked, await cancelRuns(locked, id));
    locked.events.push({ type: 'run', runId: id, path: run.grainPath, phase: run.phase, status: 'queued' });
    locked.topics.push(`queue:${run.agent}`);
  });
}

function eventFor(
  { key, retriesLeft, cancelRequested }: ClosedRun,
  { status, plan, stale, isRefused }: RunResult,
  approvals?: ApprovalRequest[],
): EngineEvent {
  const goOn = (stage: Stage): EngineEvent => ({ type: 'continued', key, stage });
  if (plan && cancelRequested) return { type: 'finished', key, status: 'cancelled' };
  if (approvals) return goOn({ name: 'review', approvals });
  if (status === 'succeeded' || status === 'cancelled') return { type: 'finished', key, status };
  if (!cancelRequested && stale) return goOn({ name: 'run', retriesLeft });
  if (!cancelRequested && !isRefused && retriesLeft > 0)
    return goOn({ name: 'run', retriesLeft: retriesLeft - 1 });
  return { type: 'finished', key, status: 'failed' };
}
