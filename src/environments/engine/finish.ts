import type { Operation, OperationStatus } from '../../db/generated/client.ts';
import { enqueue } from '../../db/queue.ts';
import type { Problem } from '../../problem.ts';
import { type GrainOutline, shownPath, withDependents } from '../model/graph.ts';
import { CHANGING } from '../model/operations.ts';
import { changedOutlasting, isClean } from '../planning/steps.ts';
import { hasFailed, isStopping } from '../status.ts';
import { withdrawExtensions } from '../store/approvals.ts';
import { disconnect } from '../store/connections.ts';
import { clearRemoved, loadOutline, saveOutlasting } from '../store/grains.ts';
import { isOperationStopping, type LockedEnvironment, saveEnvironment } from '../store/lock.ts';
import {
  cancelWaiting,
  listOpen,
  markEnded,
  markFinished,
  type OpenOperation,
  QUEUE_TASK,
} from '../store/operations.ts';
import { discardRevision } from '../store/revisions.ts';
import { syncActionSchedules } from '../store/schedules.ts';
import { commitSteps, currentOperation, type StepRow } from '../store/steps.ts';
import { checkLimit } from './check-limit.ts';
import { outcomeOf } from './decide.ts';
import { finishWorkflow } from './finish-workflow.ts';
import { recordDrift } from './record-drift.ts';
import { renderOutputs } from './render-outputs.ts';
import { askForReview } from './review.ts';

/** For the operation under way, once none of its steps is busy. An update that has only been previewed goes to its review. */
export async function finishOperation(locked: LockedEnvironment, steps: StepRow[]): Promise<void> {
  const { tx, environment } = locked;
  const { mode, settings } = environment;
  const operation = await tx.operation.findUniqueOrThrow({ where: { id: currentOperation(environment) } });
  if (settings.hold)
    return finishUnchanged(locked, operation, 'cancelled', settings.stopReason && [settings.stopReason]);
  const outcome = outcomeOf({ ...operation, ...settings }, steps);
  if (mode === 'change') return finishChange(locked, operation, steps, outcome);
  const isStopped = isOperationStopping(locked);
  if (operation.kind === 'update' && !isStopped) return askForReview(locked, steps);
  if (mode === 'drift_check') await recordDrift(locked);
  const isWhole = operation.kind !== 'update' && outcome.status === 'succeeded';
  const errors = isWhole ? await checkLimit(locked) : [];
  const status = errors.length > 0 ? 'failed' : outcome.status;
  await finishUnchanged(locked, operation, isStopped && !isWhole ? 'cancelled' : status, errors);
}

/** For an operation under way that leaves the grains as they were. */
export async function finishUnchanged(
  locked: LockedEnvironment,
  operation: Pick<Operation, 'id' | 'kind'>,
  status: OperationStatus,
  errors: Problem[] = [],
): Promise<void> {
  const { previewRevision } = locked.environment;
  if (previewRevision !== null) await discardRevision(locked, previewRevision);
  await release(locked);
  await finishWithoutDeploy(locked, operation, status, errors);
}

/** For an operation that has deployed nothing, or has not even started. */
export async function finishWithoutDeploy(
  locked: LockedEnvironment,
  { id, kind }: Pick<Operation, 'id' | 'kind'>,
  status: OperationStatus,
  errors: Problem[] = [],
): Promise<void> {
  await markFinished(locked, id, status, errors);
  locked.events.push({ type: 'operation', operationId: id, kind, status });
  if (locked.environment.isWorkflow) return finishWorkflow(locked, status, errors);
  if (kind === 'launch' && locked.environment.status === 'launching') return endUnlaunched(locked, errors);
  const open = await wakeQueue(locked);
  if (locked.environment.status === 'updating' && CHANGING.includes(kind))
    await settle(locked, await loadOutline(locked), open);
}

/** For a launch that never got its approvals. There is nothing to tear down, and nothing may deploy it later. */
async function endUnlaunched(locked: LockedEnvironment, errors: Problem[]): Promise<void> {
  await cancelWaiting(locked);
  await withdrawExtensions(locked);
  await locked.tx.grain.updateMany({
    where: { environmentId: locked.environment.id },
    data: { status: 'dropped' },
  });
  await saveEnvironment(locked, { isProtected: false, runsHeld: false }, { errors: JSON.stringify(errors) });
  await endNow(locked, 'ended');
}

/** Commits the steps to their grains, or discards them, and settles the environment. */
async function finishChange(
  locked: LockedEnvironment,
  operation: Operation,
  steps: StepRow[],
  { status, ...outcome }: ReturnType<typeof outcomeOf>,
): Promise<void> {
  const { environment } = locked;
  const { stopReason } = environment.settings;
  const ofLimit = status === 'succeeded' ? await checkLimit(locked) : [];
  const isUndone = outcome.isUndone || (ofLimit.length > 0 && !steps.some(({ tookEffect }) => tookEffect));
  if (isUndone) await undo(locked, operation, steps);
  else await commitSteps(locked);
  if (operation.kind === 'end') return finishEnd(locked, operation.id, status);

  if (!isUndone && steps.some(({ action }) => action === 'destroy')) await clearRemoved(locked);
  await release(locked);
  const outline = await loadOutline(locked);
  const attempted = new Set(
    steps.filter((step) => step.action === 'deploy' && step.status !== 'pending').map(({ key }) => key),
  );
  if (!isUndone) await saveOutlasting(locked, changedOutlasting(outline, attempted));
  if (isStopping(environment.status))
    return markFinished(locked, operation.id, status === 'succeeded' ? status : 'cancelled');

  if (environment.isWorkflow) {
    const { outputs, errors } = await renderOutputs(locked);
    if (stopReason && status !== 'succeeded') errors.unshift(stopReason);
    await markFinished(
      locked,
      operation.id,
      status === 'succeeded' && errors.length > 0 ? 'failed' : status,
      errors,
    );
    return finishWorkflow(locked, status, errors, outputs);
  }

  await syncActionSchedules(locked);
  locked.hasFinishedOperation = true;
  const rendered = isUndone ? undefined : await renderOutputs(locked);
  const errors = [
    ...ofLimit,
    ...(status === 'failed' && !isUndone ? findBlockers(outline, steps) : []),
    ...(rendered?.errors ?? []),
  ];
  await markFinished(
    locked,
    operation.id,
    status === 'succeeded' && errors.length > 0 ? 'failed' : status,
    errors,
  );
  await settle(locked, outline, await wakeQueue(locked), rendered);
}

async function finishEnd(locked: LockedEnvironment, id: string, status: OperationStatus): Promise<void> {
  await release(locked);
  if (isStopping(locked.environment.status))
    return markFinished(locked, id, status === 'succeeded' ? status : 'cancelled');
  locked.hasFinishedOperation = true;
  await markFinished(locked, id, status);
  await (status === 'succeeded'
    ? endNow(locked, 'ended')
    : saveEnvironment(locked, { status: 'terminating_failed', runsHeld: false }));
}

export async function endNow(locked: LockedEnvironment, status: 'ended' | 'force_ended'): Promise<void> {
  await markEnded(locked);
  await saveEnvironment(locked, { status });
}

async function undo(
  locked: LockedEnvironment,
  { revisionBefore }: Operation,
  steps: StepRow[],
): Promise<void> {
  const { environment, events } = locked;
  for (const { path, grainStatus, statusBefore, skipped } of steps) {
    if (grainStatus !== statusBefore)
      events.push({ type: 'grain', path, status: statusBefore, ...(skipped && { skipped }) });
  }
  if (revisionBefore === null || revisionBefore === environment.revision) return;
  await discardRevision(locked, environment.revision);
  await saveEnvironment(locked, { revision: revisionBefore });
}

function release(locked: LockedEnvironment): Promise<void> {
  const version = locked.environment.version + 1;
  return saveEnvironment(locked, {
    operationId: null,
    mode: 'change',
    previewRevision: null,
    settings: {},
    version,
  });
}

/** Has the next operation started, if it is its turn. Gives the operations that are open. */
export async function wakeQueue(locked: LockedEnvironment): Promise<OpenOperation[]> {
  const { tx, environment } = locked;
  const open = await listOpen(tx, environment.id);
  if (open.length === 0 && environment.runsHeld) await saveEnvironment(locked, { runsHeld: false });
  // Starting one may need git, which is never asked under the lock.
  if (open.length > 0 && environment.operationId === null && !isStopping(environment.status))
    await enqueue(tx, [{ task: QUEUE_TASK, id: environment.id }]);
  return open;
}

/** Makes the environment active, with an error or without. While a further change is open, it is updating. */
async function settle(
  locked: LockedEnvironment,
  outline: GrainOutline[],
  open: OpenOperation[],
  rendered?: { outputs: string; errors: Problem[] },
): Promise<void> {
  const { tx, environment } = locked;
  const { errors } = rendered
    ? { errors: JSON.stringify(rendered.errors) }
    : await tx.environment.findUniqueOrThrow({ where: { id: environment.id }, select: { errors: true } });
  // Until every grain is as the revision wants it, one may still use what an earlier revision referred to.
  const { revision, operationId } = environment;
  if (revision > 1 && operationId === null && outline.every((grain) => isClean(grain) && !grain.isOutOfDate))
    await disconnect(locked, { not: revision });
  const settled = outline.every(isClean) && errors === '[]' ? 'active' : 'active_with_error';
  const status = open.some(({ kind }) => CHANGING.includes(kind)) ? 'updating' : settled;
  await saveEnvironment(locked, { status }, { errors, outputs: rendered?.outputs });
}

/** Why steps never started, where the operation's own failures do not show it. */
function findBlockers(outline: GrainOutline[], steps: StepRow[]): Problem[] {
  const own = new Set(steps.map(({ key }) => key));
  const failedBefore = outline
    .filter((grain) => hasFailed(grain) && !own.has(grain.key))
    .filter(({ key }) => [...withDependents(outline, [key])].some((other) => own.has(other)))
    .map(({ path }) => ({
      code: 'grain_blocked',
      path: shownPath(path),
      message: `The grain "${shownPath(path)}" had failed, so the grains that depend on it did not start.`,
      hint: 'Reconcile the environment, which also deploys those grains.',
    }));
  const notRemoved = outline
    .filter(
      (grain) =>
        own.has(grain.key) && grain.hasEffects && !hasFailed(grain) && (!grain.isListed || grain.unwanted),
    )
    .map(({ path }) => ({
      code: 'removal_blocked',
      path,
      message: `The grain "${path}" was not destroyed, because a grain that depended on it has not been updated.`,
      hint: 'Reconcile the environment, which also destroys it.',
    }));
  return [...failedBefore, ...notRemoved];
}
