import type { Hold, OperationSettings } from '../model/operations.ts';
import { type NewApproval, openApprovals } from '../store/approvals.ts';
import { type LockedEnvironment, saveEnvironment } from '../store/lock.ts';
import { markStarted } from '../store/operations.ts';

/**
 * Makes a stored launch or update the operation under way, but gives it no step until Rego policies' approvals are given.
 * Its revision is already stored, so what is approved is what gets deployed.
 */
export async function holdOperation(
  locked: LockedEnvironment,
  id: string,
  settings: OperationSettings & { hold: Hold },
  approvals: NewApproval[],
): Promise<void> {
  const { revision, previewRevision, version, status } = locked.environment;
  const isLaunch = settings.hold.kind === 'launch';
  await markStarted(locked, id, {
    revisionBefore: isLaunch ? null : revision,
    revisionAfter: previewRevision ?? revision,
  });
  await saveEnvironment(locked, {
    ...{ settings, operationId: id, mode: 'preview', version: version + 1 },
    status: isLaunch ? status : 'updating',
  });
  await openApprovals(locked, approvals);
}
