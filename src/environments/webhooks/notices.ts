import type { EnvironmentStatus } from '../../db/generated/enums.ts';
import type { Json } from '../../json.ts';
import { type Happening, SYSTEM } from '../happening.ts';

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
  'EnvironmentAwaitingApproval',
] as const;

export type WebhookEvent = (typeof WEBHOOK_EVENTS)[number];

/** What a delivery tells. This shape is stored data. */
export type Notice =
  | { event: 'Ping'; actor: string; space: string }
  | { event: WebhookEvent; actor: string; space: string; environment: Snapshot };

export interface Snapshot {
  id: string;
  name: string;
  blueprintName: string;
  ownerEmail: string;
  automation: boolean;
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

/** What webhooks hear of one transaction's events, in order. */
export function webhookEventsOf(happenings: Happening[]): WebhookEvent[] {
  return [...new Set(happenings.flatMap((happening) => webhookEventOf(happening) ?? []))];
}

/** The person whose request a transaction carries out, if any. */
export function requesterOf(happenings: Happening[]): string | undefined {
  const actor = happenings.find((happening) => happening.type === 'request')?.actor;
  return actor === SYSTEM ? undefined : actor;
}

function webhookEventOf(happening: Happening): WebhookEvent | undefined {
  if (happening.type === 'environment') return ON_STATUS[happening.status];
  if (happening.type === 'approval' && happening.status === 'pending') return 'EnvironmentAwaitingApproval';
  if (happening.type !== 'request') return undefined;
  if (happening.action === 'reschedule')
    return happening.extended ? 'EnvironmentExtended' : 'EnvironmentRescheduled';
  return happening.action === 'launch' ? 'EnvironmentLaunched' : undefined;
}
