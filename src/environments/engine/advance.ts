import type { GrainStatus } from '../../db/generated/client.ts';
import type { NewEvent } from '../model/events.ts';
import type { NewStep } from '../model/graph.ts';
import { destroySteps, removalSteps } from '../planning/steps.ts';
import { grainStatusOf } from '../status.ts';
import { WHOLE_UPDATE, withdrawApprovals } from '../store/approvals.ts';
import { loadOutline, WORKING_GRAINS } from '../store/grains.ts';
import { isOperationStopping, type LockedEnvironment, saveEnvironment } from '../store/lock.ts';
import { listOpen, markStarted } from '../store/operations.ts';
import { cancelledError, cancelRuns } from '../store/runs.ts';
import {
  insertSteps,
  loadSteps,
  reorderSteps,
  revertSteps,
  saveSteps,
  type StepChanges,
  type StepRow,
} from '../store/steps.ts';
import { decide, type EngineEvent, stepAt, type StepFinished } from './decide.ts';
import { finishOperation } from './finish.ts';
import { labelEnvironment } from './label-environment.ts';
import { type Start, startSteps } from './start-steps.ts';
import { updateTeardownInputs } from './teardown-inputs.ts';

export interface Starting extends Partial<
  Pick<LockedEnvironment['environment'], 'status' | 'mode' | 'settings'>
> {
  id: string;
  steps: NewStep[];
  /** The revision that it deploys or previews, unless that is the environment's. */
  revision?: number;
}

/** Starts a stored operation. No other may be under way. */
export async function startOperation(locked: LockedEnvironment, starting: Starting): Promise<void> {
  const { environment } = locked;
  const { id, status, revision = environment.revision } = starting;
  await markStarted(locked, id, {
    revisionAfter: revision,
    revisionBefore: status === 'launching' || status === 'in_progress' ? null : environment.revision,
  });
  await runSteps(locked, starting);
}

/** Gives an operation that has started its steps, and starts the first of them. */
export async function runSteps(
  locked: LockedEnvironment,
  { id, steps, ...starting }: Starting,
): Promise<void> {
  const { environment } = locked;
  const {
    status = environment.status,
    mode = 'change',
    settings = {},
    revision = environment.revision,
  } = starting;
  await saveEnvironment(locked, {
    ...{ status, mode, settings, operationId: id, version: environment.version + 1 },
    ...(mode === 'preview' ? { previewRevision: revision } : { revision, previewRevision: null }),
  });
  await insertSteps(locked, steps);
  await advance(locked, { type: 'started' });
}

/** Starts a stored `end`. Grains that never started are left out. */
export async function startTeardown(locked: LockedEnvironment, id: string): Promise<void> {
  const { tx, environment, events } = locked;
  await updateTeardownInputs(locked, {});
  const outline = await loadOutline(locked);
  const dropped = outline.filter(({ started, status }) => !started && status === 'pending');
  await tx.grain.updateMany({
    where: { environmentId: environment.id, key: { in: dropped.map(({ key }) => key) } },
    data: { status: 'dropped' },
  });
  for (const { path } of dropped) events.push({ type: 'grain', path, status: 'dropped' });
  await startOperation(locked, { id, status: 'terminating', steps: destroySteps(outline) });
}

/** For an operation that has begun stopping: cancels its runs, and withdraws its approvals. */
export async function stopOperation(locked: LockedEnvironment): Promise<void> {
  const keys = [...(await cancelRuns(locked)), ...(await withdrawApprovals(locked))];
  if (keys.includes(WHOLE_UPDATE)) await advance(locked);
  else await cancelSteps(locked, keys);
}

/** For steps that have no run or approval open any more. */
export async function cancelSteps(locked: LockedEnvironment, keys: string[]): Promise<void> {
  if (keys.length === 0) return;
  await saveSteps(locked, new Map(keys.map((key) => [key, { error: cancelledError(locked) }])));
  await advance(locked, ...keys.map((key) => ({ type: 'finished', key, status: 'cancelled' }) as const));
}

/**
 * Applies what `decide` makes of events. A step that needs no agent finishes at once and is a further event, so this
 * returns only when all that is left is in the hands of agents or approvers, or the operation has finished.
 */
export async function advance(locked: LockedEnvironment, ...first: EngineEvent[]): Promise<void> {
  let busy = 0;
  for (let events = first; events.length > 0;) ({ busy, events } = await applyEvents(locked, events));
  if (busy > 0) return;

  const { steps } = await loadSteps(locked);
  const removals = await findRemovals(locked, steps);
  if (removals.length > 0) {
    await reorderSteps(locked, removals);
    return advance(locked, { type: 'started' });
  }
  await finishOperation(locked, steps);
  const { id, status } = locked.environment;
  const [end] = status === 'cancelling' ? await listOpen(locked.tx, id) : [];
  if (end) await startTeardown(locked, end.id);
}

/** Once an update's deploys are over: the steps that destroy what it has left unwanted. */
async function findRemovals(locked: LockedEnvironment, steps: StepRow[]): Promise<NewStep[]> {
  const { status, mode } = locked.environment;
  const keys = steps
    .filter((step) =>
      step.action === 'destroy' ? step.status === 'pending' : step.status === 'succeeded' && step.unwanted,
    )
    .map(({ key }) => key);
  if (keys.length === 0 || status === 'terminating' || isOperationStopping(locked)) return [];
  // A dry run that failed says nothing of whether the real one would.
  if (mode === 'preview') return keys.map((key) => ({ key, action: 'destroy', waitingFor: 0, releases: [] }));
  return mode === 'change' ? removalSteps(await loadOutline(locked, WORKING_GRAINS), keys) : [];
}

async function applyEvents(
  locked: LockedEnvironment,
  events: EngineEvent[],
): Promise<{ busy: number; events: StepFinished[] }> {
  const { mode } = locked.environment;
  const keys = events.flatMap((event) => ('key' in event ? [event.key] : []));
  const loaded = await loadSteps(locked, keys.length > 0 ? keys : undefined);
  const steps = new Map(loaded.steps.map((step) => [step.key, step]));
  const state = {
    busy: loaded.busy,
    stopping: isOperationStopping(locked),
    ignoresFailures: mode === 'preview',
  };
  const changes = new Map<string, StepChanges>();
  const starts: Start[] = [];
  const announced: [key: string, status: GrainStatus][] = [];

  for (const event of events) {
    const decision = decide(state, steps, event);
    state.busy = decision.busy;
    for (const { key, status, waitingFor } of decision.changed) {
      const before = stepAt(steps, key);
      const grainStatus = grainStatusOf({ ...before, status });
      steps.set(key, { ...before, status, waitingFor, grainStatus });
      changes.set(key, { status, waitingFor, grainStatus });
      if (grainStatus !== before.grainStatus && mode === 'change') announced.push([key, grainStatus]);
    }
    starts.push(...decision.starts.map(({ key, stage }) => ({ ...stepAt(steps, key), stage })));
  }

  const ownEvents = locked.events.length;
  const finished = await startSteps(locked, starts, changes, state.busy - starts.length);
  // Whether a grain is skipped is known only once its step has started, but its event comes before its run's.
  const skipped = new Map(finished.map(({ key, isSkipped }) => [key, isSkipped]));
  const grainEvents = announced.map(([key, status]): NewEvent => ({
    ...{ type: 'grain', path: stepAt(steps, key).path, status },
    ...((skipped.get(key) ?? (stepAt(steps, key).skipped && status !== 'deploying')) && { skipped: true }),
  }));
  locked.events.splice(ownEvents, 0, ...grainEvents);
  await saveSteps(locked, changes);
  if (mode === 'change')
    await revertSteps(
      locked,
      keys.filter((key) => endedWithoutEffect(stepAt(steps, key))),
    );
  await labelEnvironment(locked, events);
  return { busy: state.busy, events: finished };
}

function endedWithoutEffect({ action, status, effect, tookEffect }: StepRow): boolean {
  const wasToRun = status === 'succeeded' ? effect === 'change' : effect !== 'none';
  return action === 'deploy' && !tookEffect && wasToRun && status !== 'running';
}
