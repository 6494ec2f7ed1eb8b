import { z } from 'zod';
import { versionOf } from '../../access/versions.ts';
import type { Delivery } from '../../db/generated/client.ts';
import { hasEnded } from '../../environments/status.ts';
import { asText } from '../../json-text.ts';
import { VERSION } from '../../version.ts';
import { type Notice, type Snapshot, WEBHOOK_EVENTS } from '../../webhooks/notices.ts';
import type { Message } from '../../webhooks/post.ts';
import { isTargetEntry } from '../../webhooks/targets.ts';
import type { WebhookChanges, WebhookFields, WebhookView } from '../../webhooks/webhooks.ts';
import { COMPUTED_STATUS } from './environments.ts';
import { flag, name, oneOf, text, time, version } from './fields.ts';

const TYPE = 'GenericWebhook';

export const webhookBody = z
  .object({
    name,
    description: text(1000).optional(),
    target: z.object({
      type: oneOf([TYPE]).optional(),
      web_hook: text(2000).refine(isWebUrl, 'must be an http or https URL with no user name or password'),
      token: z
        .string()
        .regex(/^[!-~]([ -~]{0,998}[!-~])?$/, 'must be up to 1000 printable ASCII characters')
        .optional()
        .describe('Sent as `Token` and `X-Torque-Token`. Stored encrypted and never shown.'),
    }),
    event_types: z.array(oneOf(WEBHOOK_EVENTS)).max(100).optional().describe('All of them when left out.'),
  })
  .meta({
    id: 'NewWebhook',
    examples: [
      {
        name: 'portal',
        target: { type: TYPE, web_hook: 'https://portal.example.com/hooks/grainyard' },
        event_types: ['EnvironmentDeployed', 'EnvironmentEnded'],
      },
    ],
  });

const { web_hook, token } = webhookBody.shape.target.shape;

export const webhookPatch = z
  .object({
    name,
    description: text(1000).nullable(),
    target: z
      .object({ web_hook, token: token.nullable() })
      .partial()
      .describe('If it has a token, a new URL needs the token again, or null.'),
    event_types: z.array(oneOf(WEBHOOK_EVENTS)).max(100),
    enabled: flag,
  })
  .partial()
  .meta({ id: 'WebhookPatch', description: 'Null clears a field.', examples: [{ enabled: false }] });

export function readWebhookPatch({
  target,
  event_types,
  ...rest
}: z.infer<typeof webhookPatch>): WebhookChanges {
  return {
    ...rest,
    url: target?.web_hook,
    token: target?.token,
    events: event_types && [...new Set(event_types)],
  };
}

export const webhookSchema = z
  .object({
    id: z.string(),
    name: z.string(),
    description: z.string().nullable(),
    target: z.object({ type: z.literal(TYPE), web_hook: z.string(), has_token: z.boolean() }),
    event_types: z.array(z.string()),
    enabled: z
      .boolean()
      .describe('False after it was turned off, or its receiver answered 410. PUT turns it on.'),
    created: time,
    version,
  })
  .meta({ id: 'Webhook' });

export const deliveryId = z.string().regex(/^\d{1,18}$/, "must be a delivery's id");

export const deliverySchema = z
  .object({
    id: z.string(),
    event_id: z.string().describe('Sent as `webhook-id`.'),
    event_type: z.string(),
    environment_id: z.string().nullable(),
    status: z.enum(['pending', 'delivered', 'failed']),
    attempts: z.number().int(),
    created: time,
    last_attempt: time.nullable(),
    next_attempt: time.nullable(),
    response_status: z.number().int().nullable(),
    error: z.string().nullable().describe('Why the last attempt failed.'),
  })
  .meta({ id: 'Delivery' });

export const webhookSettings = z
  .object({
    allowed_targets: z
      .array(z.string().max(253).refine(isTargetEntry, 'must be a host name, an address or a CIDR range'))
      .max(1000)
      .describe('What webhooks may reach besides public addresses.'),
  })
  .meta({ id: 'WebhookSettings', examples: [{ allowed_targets: ['10.20.0.0/16', 'portal.internal'] }] });

export const shownWebhookSettings = webhookSettings.extend({ version }).meta({ id: 'ShownWebhookSettings' });

export function presentWebhookSettings(targets: string[]): z.infer<typeof shownWebhookSettings> {
  return { allowed_targets: targets, version: versionOf(targets) };
}

export function readWebhook({ target, event_types, ...rest }: z.infer<typeof webhookBody>): WebhookFields {
  return {
    ...rest,
    url: target.web_hook,
    token: target.token,
    events: [...new Set(event_types ?? WEBHOOK_EVENTS)],
  };
}

export function presentWebhook(webhook: WebhookView): z.infer<typeof webhookSchema> {
  return {
    id: webhook.id,
    name: webhook.name,
    description: webhook.description,
    target: { type: TYPE, web_hook: webhook.url, has_token: webhook.hasToken },
    event_types: webhook.events,
    enabled: webhook.enabled,
    created: webhook.createdAt.toISOString(),
    version: webhook.version,
  };
}

export function presentDelivery(delivery: Omit<Delivery, 'notice'>): z.infer<typeof deliverySchema> {
  const { dueAt, error } = delivery;
  return {
    id: String(delivery.id),
    event_id: delivery.eventId,
    event_type: delivery.event,
    environment_id: delivery.environmentId,
    status: dueAt ? 'pending' : error === null ? 'delivered' : 'failed',
    attempts: delivery.attempts,
    created: delivery.createdAt.toISOString(),
    last_attempt: delivery.attemptedAt?.toISOString() ?? null,
    next_attempt: dueAt?.toISOString() ?? null,
    response_status: delivery.status,
    error,
  };
}

/** Torque's envelope and headers. */
export function composeMessage(notice: Notice, token?: string): Message {
  const { event, actor } = notice;
  return {
    headers: {
      'Content-Type': 'application/json',
      'User-Agent': `Grainyard/${VERSION}`,
      'X-Torque-EventType': event,
      ...(token !== undefined && { 'X-Torque-Token': token }),
    },
    body: JSON.stringify({
      EventType: event,
      Token: token ?? null,
      EventData: presentData(notice),
      UserEmail: actor,
    }),
  };
}

function presentData(notice: Notice): object {
  const { space } = notice;
  if (notice.event === 'Ping') return { SpaceName: space };
  const { environment, drift } = notice;
  if (!drift) return presentSnapshot(environment, space);
  return {
    EventType: notice.event,
    SpaceName: space,
    EnvironmentId: environment.id,
    EnvironmentName: environment.name,
    BlueprintName: environment.blueprintName,
    OwnerName: environment.ownerEmail,
    OwnerEmail: environment.ownerEmail,
    CollaboratorsDetails: drift.collaborators.map((email) => ({ Name: email, Email: email })),
    GrainPath: drift.grainPath,
    StartTime: drift.at,
  };
}

function presentSnapshot(environment: Snapshot, space: string): object {
  const { id, name, automation, blueprintName, status } = environment;
  return {
    id,
    Owner: environment.ownerEmail,
    definition: {
      metadata: {
        name,
        space_name: space,
        automation,
        blueprint: blueprintName,
        blueprint_name: blueprintName,
      },
    },
    state: {
      current_state: hasEnded(status) ? 'inactive' : 'active',
      outputs: environment.outputs.map(({ name, value, kind }) => ({
        name,
        value: asText(value),
        kind: kind ?? null,
      })),
    },
    computed_status: environment.awaiting ? 'Awaiting' : COMPUTED_STATUS[status],
    workflow_name: environment.isRun ? blueprintName : null,
  };
}

function isWebUrl(given: string): boolean {
  const url = URL.canParse(given) ? new URL(given) : undefined;
  return url !== undefined && /^https?:$/.test(url.protocol) && url.username + url.password === '';
}
