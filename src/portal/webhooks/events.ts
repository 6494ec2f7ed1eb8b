import type { Schemas } from '../../client/index.ts';

export type WebhookEvent = NonNullable<Schemas['NewWebhookInput']['event_types']>[number];

export const EVENTS: Record<WebhookEvent, string> = {
  EnvironmentLaunched: 'Launched',
  EnvironmentDeployed: 'Deployed',
  EnvironmentActiveWithError: 'Active with error',
  EnvironmentAwaitingApproval: 'Awaits approval',
  EnvironmentExtended: 'Extended',
  EnvironmentRescheduled: 'Rescheduled',
  EnvironmentEndingSoon: 'Ends soon',
  EnvironmentEnded: 'Ended',
  EnvironmentEndingFailed: 'Ending failed',
  EnvironmentForceEnded: 'Force ended',
  ActionFailed: 'Action failed',
  DriftDetected: 'Drift detected',
  WorkflowStarted: 'Workflow started',
  WorkflowFailed: 'Workflow failed',
  AgentDisconnected: 'Agent gone',
};

export const NEEDING_ATTENTION: WebhookEvent[] = [
  'EnvironmentActiveWithError',
  'EnvironmentAwaitingApproval',
  'EnvironmentEndingSoon',
  'EnvironmentEndingFailed',
  'ActionFailed',
  'DriftDetected',
  'WorkflowFailed',
  'AgentDisconnected',
];

export function describeEvent(event: string): string {
  return Object.hasOwn(EVENTS, event) ? EVENTS[event as WebhookEvent] : event;
}
