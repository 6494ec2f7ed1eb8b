import type { Problem } from '../../problem.ts';
import { hasFailed, isStopping } from '../status.ts';
import { loadOutline } from '../store/grains.ts';
import { type LockedEnvironment, saveEnvironment } from '../store/lock.ts';
import { markEnded, markFinished } from '../store/operations.ts';
import { commitSteps, currentOperation, loadSteps } from '../store/steps.ts';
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
    const errors = await activate(locked, isUndone);
    await markFinished(locked, operation.id, errors.length > 0 ? 'failed' : status, errors);
  }
}

export async function endNow(locked: LockedEnvironment, status: 'ended' | 'force_ended'): Promise<void> {
  await markEnded(locked);
  await saveEnvironment(locked, { status });
}

/** Gives the errors of the outputs that it rendered. */
async function activate(locked: LockedEnvironment, keepsOutputs: boolean): Promise<Problem[]> {
  const { tx, environment } = locked;
  const rendered = keepsOutputs ? undefined : await renderOutputs(locked);
  const { errors } = rendered
    ? { errors: JSON.stringify(rendered.errors) }
    : await tx.environment.findUniqueOrThrow({ where: { id: environment.id }, select: { errors: true } });
  const isWhole = (await loadOutline(locked)).every(
    (grain) => grain.status === 'deployed' && !hasFailed(grain),
  );
  const status = isWhole && errors === '[]' ? 'active' : 'active_with_error';
  await saveEnvironment(locked, { status }, { errors, outputs: rendered?.outputs });
  return rendered?.errors ?? [];
}
