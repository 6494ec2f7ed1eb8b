import type { EnvironmentStatus } from '../db/generated/enums.ts';
import { type NewEvent } from '../environments/model/events.ts';
import type { Json } from '../json.ts';

/** All but the last are Torque's names. */
export const WEBHOOK_EVENTS = [
  'EnvironmentLaunched',
  'EnvironmentDeployed',
  'EnvironmentActiveWithError',
  'EnvironmentExtended',
  'EnvironmentRescheduled',
  'EnvironmentEnded',
  'EnvironmentEndingFailed',
  'EnvironmentForceEnded',
  'ActionFailed',
  'DriftDetected',
  'WorkflowStarted',
  'WorkflowFailed',
  'EnvironmentAwaitingApproval',
] as const;

export type WebhookEvent = (typeof WEBHOOK_EVENTS)[number];

/** What a delivery tells. This shape is stored data. */
export type Notice =
  | { event: 'Ping'; actor: string; space: string }
  | { event: WebhookEvent; actor: string; space: string; environment: Snapshot; drift?: DriftNotice };

export interface DriftNotice {
  grainPath: string;
  at: string;
  collaborators: string[];
}

export interface Snapshot {
  id: string;
  name: string;
  blueprintName: string;
  ownerEmail: string;
  automation: boolean;
  isRun?: boolean;
  status: EnvironmentStatus;
  awaiting: boolean;
  /** Sensitive values are already masked. */
  outputs: { name: string; value: Json; kind?: string }[];
}

const ON_STATUS: Partial<Record<EnvironmentStatus, WebhookEvent>> = {
  active: 'EnvironmentDeployed',
  active_with_error: 'EnvironmentActiveWithError',
  ended: 'EnvironmentEnded',
  terminating_failed: 'EnvironmentEndingFailed',
  force_ended: 'EnvironmentForceEnded',
};

/** What webhooks hear of an event. */
export function webhookEventOf(event: NewEvent): WebhookEvent | undefined {
  if (event.type === 'environment') return ON_STATUS[event.status];
  if (event.type === 'approval' && event.status === 'pending') return 'EnvironmentAwaitingApproval';
  if (event.type === 'drift') return 'DriftDetected';
  if (event.type === 'operation' && event.kind === 'action' && event.status === 'failed')
    return 'ActionFailed';
  if (event.type !== 'request') return undefined;
  if (event.action === 'reschedule') return event.extended ? 'EnvironmentExtended' : 'EnvironmentRescheduled';
  return event.action === 'launch' ? 'EnvironmentLaunched' : undefined;
}

/** The same for a workflow's run, which webhooks do not hear of as an environment. */
export function webhookEventOfRun(event: NewEvent): WebhookEvent | undefined {
  if (event.type === 'request' && event.action === 'launch') return 'WorkflowStarted';
  return event.type === 'environment' && event.status === 'failed' ? 'WorkflowFailed' : undefined;
}
