import type { Keyring } from '../../access/keyring.ts';
import type { WorkflowEvent } from '../../blueprint/workflow.ts';
import { type EnabledWorkflow, listEnabledWorkflows } from '../../catalog/enabled-workflows.ts';
import type { Queries } from '../../db/database.ts';
import type { ApprovalStatus, EnvironmentStatus } from '../../db/generated/enums.ts';
import type { NewEvent } from '../../environments/model/events.ts';
import { attachedTo } from '../../environments/planning/attachments.ts';
import type { Label } from '../../environments/planning/plan-launch.ts';
import { FIRED_BEFORE_RESTORE } from '../../environments/store/holds.ts';
import type { PendingEvent } from '../../environments/store/outbox.ts';
import { findEventDepth, findLoop } from './chains.ts';
import { recordFirings } from './firings.ts';

const ON_STATUS: Partial<Record<EnvironmentStatus, WorkflowEvent>> = {
  active_with_error: 'Environment Active With Error',
  ended: 'Environment Ended',
  terminating_failed: 'Environment Ending Failed',
  force_ended: 'Environment Force Ended',
};

const ON_APPROVAL: Partial<Record<ApprovalStatus, WorkflowEvent>> = {
  approved: 'Approval Request Approved',
  denied: 'Approval Request Denied',
  cancelled: 'Approval Request Cancelled',
};

/** Fires the workflows that listen to one of the outbox's events. A run's own events trigger nothing. */
export async function triggerWorkflows(tx: Queries, _keyring: Keyring, pending: PendingEvent): Promise<void> {
  const { environmentId, spaceId, context, isRun } = pending;
  const event = workflowEventOf(pending.event);
  if (!event || isRun) return;
  const attached = attachedTo(pending.labels as Label[], await listEnabledWorkflows(tx, spaceId));
  const workflows = attached.filter((workflow) => listensTo(workflow, event));
  if (workflows.length === 0) return;
  const earlierDepth = await findEventDepth(tx, pending);
  await fireEvent(tx, { environmentId, event, workflows, earlierDepth, isRestored: context.isRestored });
}

export function listensTo({ definition }: EnabledWorkflow, event: WorkflowEvent): boolean {
  return definition.triggers.some((trigger) => trigger.type === 'event' && trigger.events.includes(event));
}

interface RaisedEvent {
  environmentId: string;
  event: WorkflowEvent;
  workflows: EnabledWorkflow[];
  isRestored?: boolean;
  /** Of the run that is known to have caused it. */
  earlierDepth?: number;
}

export async function fireEvent(
  tx: Queries,
  { environmentId, event, workflows, isRestored, earlierDepth = 0 }: RaisedEvent,
): Promise<void> {
  const depth = earlierDepth + 1;
  const skippedFor = isRestored ? FIRED_BEFORE_RESTORE : await findLoop(tx, environmentId, depth);
  await recordFirings(
    tx,
    workflows.map(({ key }) => ({ environmentId, workflow: key, cause: event, depth, skippedFor })),
  );
}

function workflowEventOf(event: NewEvent): WorkflowEvent | undefined {
  if (event.type === 'environment') return ON_STATUS[event.status];
  if (event.type === 'approval') return ON_APPROVAL[event.status];
  if (event.type === 'drift') return event.isFurther ? undefined : 'Drift Detected';
  if (event.type !== 'request') return undefined;
  if (event.extended) return 'Environment Extended';
  if (event.added) return 'Collaborator Added';
  return event.action === 'launch' ? 'Environment Launched' : undefined;
}
