import type { Queries } from '../../db/database.ts';
import { type Problem, Refusal } from '../../problem.ts';
import type { DatabaseContext } from '../context.ts';
import { cancelSteps, stopOperation } from '../engine/advance.ts';
import { finishUnchanged, finishWithoutDeploy } from '../engine/finish.ts';
import { APPROVAL_HOURS, WHOLE_UPDATE, withdrawApprovals } from '../store/approvals.ts';
import { type LockedEnvironment, saveEnvironment, withEnvironment } from '../store/lock.ts';
import { listOpen, type OpenOperation } from '../store/operations.ts';
import { cancelRuns, type RunRef } from '../store/runs.ts';
import { operationNotFound } from '../views/operations.ts';

/** Stops one run, which fails its grain without a retry. The environment's other branches go on. */
export function cancelRun(
  context: DatabaseContext,
  { id, environmentId }: RunRef,
  actor: string,
): Promise<void> {
  return withEnvironment(context, environmentId, async (locked) => {
    const { status, cancelRequested, grainPath } = await locked.tx.run.findUniqueOrThrow({
      where: { id },
      select: { status: true, cancelRequested: true, grainPath: true },
    });
    if (cancelRequested) return;
    if (status !== 'queued' && status !== 'running') {
      throw new Refusal('conflict', {
        code: 'run_closed',
        message: `The run is over, with the status "${status}".`,
      });
    }
    locked.events.push({ type: 'request', action: 'cancel_run', actor, path: grainPath });
    await cancelSteps(locked, await cancelRuns(locked, id));
  });
}

/** Takes an operation out of the queue, or stops its runs and starts no more. Repeating the request changes nothing. */
export function cancelOperation(
  context: DatabaseContext,
  environmentId: string,
  id: string,
  actor: string,
): Promise<void> {
  return withEnvironment(context, environmentId, async (locked) => {
    const operation = await locked.tx.operation.findUnique({ where: { id, environmentId } });
    if (!operation) throw operationNotFound(id);
    const { kind, status } = operation;
    if (status === 'cancelled') return;
    if (status === 'succeeded' || status === 'failed')
      throw new Refusal('conflict', {
        code: 'operation_finished',
        message: `The operation has already ${status}.`,
      });
    if (kind === 'end' && status === 'queued') {
      throw new Refusal('conflict', {
        code: 'wrong_state',
        message:
          'This end is stopping the operation before it, and cannot be cancelled until its teardown has begun.',
      });
    }
    locked.events.push({ type: 'request', action: 'cancel_operation', actor });
    await cancelOpen(locked, operation);
  });
}

/** `reason` is shown for an operation that had not started. */
export async function cancelOpen(
  locked: LockedEnvironment,
  operation: OpenOperation,
  reason?: Problem,
): Promise<void> {
  if (operation.status === 'queued')
    return finishWithoutDeploy(locked, operation, 'cancelled', reason && [reason]);
  await saveEnvironment(locked, { settings: { ...locked.environment.settings, isCancelled: true } });
  await stopOperation(locked);
}

/** Stops a workflow's run, which then fails for that reason. Nothing that it has made is destroyed. */
export async function stopWorkflow(locked: LockedEnvironment, stopReason: Problem): Promise<void> {
  const { id, settings } = locked.environment;
  const [launch] = await listOpen(locked.tx, id);
  if (!launch || settings.isCancelled) return;
  await saveEnvironment(locked, { settings: { ...settings, stopReason } });
  await cancelOpen(locked, launch, stopReason);
}

/** The environments whose operation has waited too long for its review or a policy's approval. Until it expires, it holds up all that follows. */
export async function findExpiredReviews(queries: Queries, only?: string): Promise<string[]> {
  const rows = await queries.$queryRaw<{ id: string }[]>`
    SELECT o.environment_id AS id FROM operations o JOIN approvals a ON a.operation_id = o.id AND a.grain_key = ${WHOLE_UPDATE}
    WHERE o.status = 'running' AND a.status = 'pending' AND o.environment_id = coalesce(${only ?? null}, o.environment_id)
      AND a.requested_at < now() - make_interval(hours => ${APPROVAL_HOURS})`;
  return rows.map(({ id }) => id);
}

export function expireReview(context: DatabaseContext, environmentId: string): Promise<void> {
  return withEnvironment(context, environmentId, async (locked) => {
    const {
      operationId: id,
      settings: { hold },
    } = locked.environment;
    if (id === null || (await findExpiredReviews(locked.tx, environmentId)).length === 0) return;
    await withdrawApprovals(locked);
    if (hold) {
      const message = `Nobody approved the ${hold.kind} within ${String(APPROVAL_HOURS)} hours, so nothing was deployed.`;
      const expired = { code: 'approval_expired', message, hint: 'Ask again.' };
      return finishUnchanged(locked, { id, kind: hold.kind }, 'cancelled', [expired]);
    }
    const message = `Nobody reviewed the update within ${String(APPROVAL_HOURS)} hours, so nothing was changed.`;
    const expired = { code: 'review_expired', message, hint: 'Send it again, for a fresh preview.' };
    await finishUnchanged(locked, { id, kind: 'update' }, 'cancelled', [expired]);
  });
}
