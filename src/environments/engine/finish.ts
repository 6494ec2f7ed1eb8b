import type { Problem } from '../../problem.ts';
import { type GrainOutline, shownPath, withDependents } from '../model/graph.ts';
import { hasFailed, isStopping } from '../status.ts';
import { loadOutline } from '../store/grains.ts';
import { type LockedEnvironment, saveEnvironment } from '../store/lock.ts';
import { markEnded, markFinished } from '../store/operations.ts';
import { commitSteps, currentOperation, loadSteps, type StepRow } from '../store/steps.ts';
import { outcomeOf } from './decide.ts';
import { renderOutputs } from './render-outputs.ts';

/** Commits the steps of the operation under way to their grains, or discards them, and settles the environment. */
export async function finishOperation(locked: LockedEnvironment): Promise<void> {
  const { tx, environment, events } = locked;
  const operation = await tx.operation.findUniqueOrThrow({ where: { id: currentOperation(environment) } });
  const { steps } = await loadSteps(locked);
  const { status, isUndone } = outcomeOf(operation, steps);

  if (isUndone) {
    for (const { path, grainStatus, statusBefore, skipped } of steps) {
      if (grainStatus !== statusBefore)
        events.push({ type: 'grain', path, status: statusBefore, ...(skipped && { skipped }) });
    }
  } else await commitSteps(locked);
  await saveEnvironment(locked, {
    operationId: null,
    runsHeld: false,
    ...(isUndone && {
      revision: operation.revisionBefore ?? environment.revision,
      version: environment.version + 1,
    }),
  });

  if (isStopping(environment.status)) {
    await markFinished(locked, operation.id, status === 'succeeded' ? status : 'cancelled');
    return;
  }
  locked.hasFinishedOperation = true;
  if (operation.kind === 'end') {
    await markFinished(locked, operation.id, status);
    await (status === 'succeeded'
      ? endNow(locked, 'ended')
      : saveEnvironment(locked, { status: 'terminating_failed' }));
  } else {
    const outline = await loadOutline(locked);
    const errors = [...findBlockers(outline, steps), ...(await settle(locked, outline, isUndone))];
    await markFinished(
      locked,
      operation.id,
      status === 'succeeded' && errors.length > 0 ? 'failed' : status,
      errors,
    );
  }
}

export async function endNow(locked: LockedEnvironment, status: 'ended' | 'force_ended'): Promise<void> {
  await markEnded(locked);
  await saveEnvironment(locked, { status });
}

/** Makes the environment active, with an error or without. Gives the errors of the outputs that it rendered. */
async function settle(
  locked: LockedEnvironment,
  outline: GrainOutline[],
  keepsOutputs: boolean,
): Promise<Problem[]> {
  const { tx, environment } = locked;
  const rendered = keepsOutputs ? undefined : await renderOutputs(locked);
  const { errors } = rendered
    ? { errors: JSON.stringify(rendered.errors) }
    : await tx.environment.findUniqueOrThrow({ where: { id: environment.id }, select: { errors: true } });
  const isWhole = outline.every((grain) => grain.status === 'deployed' && !hasFailed(grain));
  const status = isWhole && errors === '[]' ? 'active' : 'active_with_error';
  await saveEnvironment(locked, { status }, { errors, outputs: rendered?.outputs });
  return rendered?.errors ?? [];
}

/** The grains outside an operation whose earlier failure kept one of its steps from starting. */
function findBlockers(outline: GrainOutline[], steps: StepRow[]): Problem[] {
  const own = new Set(steps.map(({ path }) => path));
  return outline
    .filter((grain) => hasFailed(grain) && !own.has(grain.path))
    .filter(({ path }) => [...withDependents(outline, [path])].some((other) => own.has(other)))
    .map(({ path }) => ({
      code: 'grain_blocked',
      path: shownPath(path),
      message: `The grain "${shownPath(path)}" had failed, so the grains that depend on it did not start.`,
      hint: 'Reconcile the environment, which also deploys those grains.',
    }));
}
