import type { EnvironmentStatus } from '../db/generated/enums.ts';
import { type NewEvent } from '../environments/model/events.ts';
import type { Json } from '../json.ts';

/** All but the last two are Torque's names. */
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
  'AgentDisconnected',
  'EnvironmentAwaitingApproval',
  'EnvironmentEndingSoon',
] as const;

export type WebhookEvent = (typeof WEBHOOK_EVENTS)[number];

export type EnvironmentEvent = Exclude<WebhookEvent, 'AgentDisconnected'>;

/** What people are told of, unless they choose. */
export const NEEDING_ATTENTION: WebhookEvent[] = [
  'EnvironmentActiveWithError',
  'EnvironmentEndingFailed',
  'ActionFailed',
  'WorkflowFailed',
  'EnvironmentAwaitingApproval',
  'DriftDetected',
  'EnvironmentEndingSoon',
  'AgentDisconnected',
];

/** What a delivery tells. This shape is stored data. */
export type Notice =
  | { event: 'Ping'; actor: string; space: string }
  | { event: 'AgentDisconnected'; actor: string; space: string; agent: { name: string; lastSeenAt: string } }
  | EnvironmentNotice;

export interface EnvironmentNotice {
  event: EnvironmentEvent;
  actor: string;
  space: string;
  environment: Snapshot;
  drift?: DriftNotice;
  endsAt?: string;
  details?: Detail[];
}

/** An error, or an approval that is asked for. Secrets are already masked. */
export interface Detail {
  grainPath?: string;
  /** Its name. */
  approval?: string;
  message: string;
}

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

const ON_STATUS: Partial<Record<EnvironmentStatus, EnvironmentEvent>> = {
  active: 'EnvironmentDeployed',
  active_with_error: 'EnvironmentActiveWithError',
  ended: 'EnvironmentEnded',
  terminating_failed: 'EnvironmentEndingFailed',
  force_ended: 'EnvironmentForceEnded',
};

/** What webhooks hear of an event. */
export function webhookEventOf(event: NewEvent): EnvironmentEvent | undefined {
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
export function webhookEventOfRun(event: NewEvent): EnvironmentEvent | undefined {
  if (event.type === 'request' && event.action === 'launch') return 'WorkflowStarted';
  return event.type === 'environment' && event.status === 'failed' ? 'WorkflowFailed' : undefined;
}
