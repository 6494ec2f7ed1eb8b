import type { FastifyRequest } from 'fastify';
import { beyondLimit } from '../../access/people/permissions.ts';

/**
 * The routes that a limited token may call, by operation id. Any other is closed to it, and so is a new one.
 * A route may be listed if it is about one environment, filters by `visibleTo`, stores an upload, or goes through `confineLaunch` or `withinLimit`.
 */
const OPEN = new Set(
  `getCaller logOut listSpaces listUserSpaces getSpace getBlueprint
  uploadFiles planLaunch launchEnvironment putEnvironmentByName getEnvironmentByName endEnvironmentByName
  listEnvironments pageEnvironments listWorkflowRuns listChanges listSpaceWaitingRuns
  getEnvironment getOutputs listResources listActions getRollback getDriftSchedule listAttachedWorkflows
  listOperations getOperation listRuns getRunLog listTasks getActivityLog followEvents getEnvironmentFeed listApprovals
  startOperation updateEnvironment reconcileEnvironment checkDrift cancelOperation cancelRun decideApproval
  extendEnvironment scheduleEnd changeLabels setProtection endEnvironment`.split(/\s+/),
);

export function requireOpenToToken({ caller, routeOptions }: FastifyRequest): void {
  if (caller.limit && !OPEN.has(routeOptions.schema?.operationId ?? ''))
    throw beyondLimit(caller, 'call this route');
}
