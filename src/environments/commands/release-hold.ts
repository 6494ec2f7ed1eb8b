import type { Hold } from '../model/operations.ts';
import { type LockedEnvironment, saveEnvironment } from '../store/lock.ts';
import { currentOperation } from '../store/steps.ts';
import { startUpdate } from './begin.ts';
import { startLaunch } from './create.ts';

/** Starts the launch or the update that Rego policies have held, now that all their approvals are given. */
export async function releaseHold(locked: LockedEnvironment, hold: Hold): Promise<void> {
  const { tx, environment } = locked;
  const id = currentOperation(environment);
  const settings = { ...environment.settings, hold: undefined };
  await saveEnvironment(locked, { operationId: null, mode: 'change', settings: {} });
  if (hold.kind === 'update') return startUpdate(locked, id, { ...hold, kind: 'update', settings });

  if (hold.delaysEnd) await restartClock(locked);
  // The sweep begins a workflow's run, once the environment that it is bound to is not being changed.
  if (environment.isWorkflow)
    await tx.operation.updateMany({ where: { id }, data: { status: 'queued', startedAt: null } });
  else await startLaunch(locked, id);
}

/** The wait for the approval uses up none of the environment's duration. */
async function restartClock(locked: LockedEnvironment): Promise<void> {
  const before = await locked.tx.environment.findUniqueOrThrow({
    where: { id: locked.environment.id },
    select: { startedAt: true, scheduledEndAt: true },
  });
  const startedAt = new Date();
  const waited = startedAt.getTime() - before.startedAt.getTime();
  const scheduledEndAt = before.scheduledEndAt && new Date(before.scheduledEndAt.getTime() + waited);
  await saveEnvironment(locked, {}, { startedAt, scheduledEndAt });
}
