import type { EnvironmentStatus, GrainStatus } from '../../db/generated/client.ts';
import type { NewEvent } from '../model/events.ts';
import type { NewStep } from '../model/graph.ts';
import { destroySteps } from '../planning/steps.ts';
import { grainStatusOf, isStopping } from '../status.ts';
import { withdrawApprovals } from '../store/approvals.ts';
import { loadOutline } from '../store/grains.ts';
import { type LockedEnvironment, saveEnvironment } from '../store/lock.ts';
import { findQueued, markStarted } from '../store/operations.ts';
import { cancelRuns } from '../store/runs.ts';
import {
  insertSteps,
  loadSteps,
  revertSteps,
  saveSteps,
  type StepChanges,
  type StepRow,
} from '../store/steps.ts';
import { decide, type EngineEvent, stepAt, type StepFinished } from './decide.ts';
import { finishOperation } from './finish.ts';
import { updateTeardownInputs } from './teardown-inputs.ts';
import { type Start, startSteps } from './start-steps.ts';

/** Starts a stored operation, which deploys `revision` if it is given one. No other may be under way. */
export async function startOperation(
  locked: LockedEnvironment,
  {
    id,
    status,
    steps,
    revision,
  }: { id: string; status: EnvironmentStatus; steps: NewStep[]; revision?: number },
): Promise<void> {
  const { environment } = locked;
  const revisionAfter = revision ?? environment.revision;
  await markStarted(locked, id, {
    revisionAfter,
    revisionBefore: status === 'launching' ? null : environment.revision,
  });
  await saveEnvironment(locked, {
    status,
    operationId: id,
    revision: revisionAfter,
    version: environment.version + 1,
  });
  await insertSteps(locked, steps);
  await advance(locked, { type: 'started' });
}

/** Starts a stored `end`. Grains that never started are left out. */
export async function startTeardown(locked: LockedEnvironment, id: string): Promise<void> {
  const { tx, environment, events } = locked;
  await updateTeardownInputs(locked, {});
  const dropped = await tx.grain.updateManyAndReturn({
    where: { environmentId: environment.id, started: false, status: 'pending' },
    data: { status: 'dropped' },
    select: { path: true },
  });
  for (const { path } of dropped) events.push({ type: 'grain', path, status: 'dropped' });
  await startOperation(locked, { id, status: 'terminating', steps: destroySteps(await loadOutline(locked)) });
}

/** For an environment whose status has become a stopping one: cancels its runs, and withdraws its approvals. */
export async function stopOperation(locked: LockedEnvironment): Promise<void> {
  const paths = [...(await cancelRuns(locked)), ...(await withdrawApprovals(locked))];
  if (paths.length > 0)
    await advance(locked, ...paths.map((path) => ({ type: 'finished', path, status: 'cancelled' }) as const));
}

/**
 * Applies what `decide` makes of events. A step that needs no agent finishes at once and is a further event, so this
 * returns only when all that is left is in the hands of agents or approvers, or the operation has finished.
 */
export async function advance(locked: LockedEnvironment, ...first: EngineEvent[]): Promise<void> {
  let busy = 0;
  for (let events = first; events.length > 0;) ({ busy, events } = await applyEvents(locked, events));
  if (busy > 0) return;
  await finishOperation(locked);
  const end = locked.environment.status === 'cancelling' ? await findQueued(locked) : undefined;
  if (end !== undefined) await startTeardown(locked, end);
}

async function applyEvents(
  locked: LockedEnvironment,
  events: EngineEvent[],
): Promise<{ busy: number; events: StepFinished[] }> {
  const paths = events.flatMap((event) => ('path' in event ? [event.path] : []));
  const loaded = await loadSteps(locked, paths.length > 0 ? paths : undefined);
  const steps = new Map(loaded.steps.map((step) => [step.path, step]));
  const state = { busy: loaded.busy, stopping: isStopping(locked.environment.status) };
  const changes = new Map<string, StepChanges>();
  const starts: Start[] = [];
  const announced: [path: string, status: GrainStatus][] = [];

  for (const event of events) {
    const decision = decide(state, steps, event);
    state.busy = decision.busy;
    for (const { path, status, waitingFor } of decision.changed) {
      const before = stepAt(steps, path);
      const grainStatus = grainStatusOf({ ...before, status });
      steps.set(path, { ...before, status, waitingFor, grainStatus });
      changes.set(path, { status, waitingFor, grainStatus });
      if (grainStatus !== before.grainStatus) announced.push([path, grainStatus]);
    }
    starts.push(...decision.starts.map(({ path, stage }) => ({ ...stepAt(steps, path), stage })));
  }

  const ownEvents = locked.events.length;
  const finished = await startSteps(locked, starts, changes, state.busy - starts.length);
  // Whether a grain is skipped is known only once its step has started, but its event comes before its run's.
  const skipped = new Map(finished.map(({ path, isSkipped }) => [path, isSkipped]));
  const grainEvents = announced.map(([path, status]): NewEvent => ({
    ...{ type: 'grain', path, status },
    ...((skipped.get(path) ?? (stepAt(steps, path).skipped && status !== 'deploying')) && { skipped: true }),
  }));
  locked.events.splice(ownEvents, 0, ...grainEvents);
  await saveSteps(locked, changes);
  await revertSteps(
    locked,
    paths.filter((path) => endedWithoutEffect(stepAt(steps, path))),
  );
  return { busy: state.busy, events: finished };
}

function endedWithoutEffect({ action, status, effect, tookEffect }: StepRow): boolean {
  return (
    action === 'deploy' && !tookEffect && effect !== 'none' && status !== 'succeeded' && status !== 'running'
  );
}
