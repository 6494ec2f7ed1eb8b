import type { OperationStatus } from '../../db/generated/enums.ts';
import type { Problem } from '../../problem.ts';
import { type LockedEnvironment, saveEnvironment } from '../store/lock.ts';
import { markEnded } from '../store/operations.ts';

const CANCELLED: Problem = {
  code: 'workflow_cancelled',
  message: 'The run was cancelled before it finished.',
};

/** Ends a workflow's run with its launch. Nothing is destroyed, and its outputs and logs stay. */
export async function finishWorkflow(
  locked: LockedEnvironment,
  outcome: OperationStatus,
  problems: Problem[],
  outputs?: string,
): Promise<void> {
  const errors = outcome === 'cancelled' && problems.length === 0 ? [CANCELLED] : problems;
  const status = outcome === 'succeeded' && errors.length === 0 ? 'succeeded' : 'failed';
  await markEnded(locked);
  await locked.tx.workflowRun.updateMany({
    where: { environmentId: locked.environment.id },
    data: { bound: null, deadline: null },
  });
  await saveEnvironment(locked, { status, runsHeld: false }, { errors: JSON.stringify(errors), outputs });
}
