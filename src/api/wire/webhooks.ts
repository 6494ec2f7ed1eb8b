import { z } from 'zod';
import { versionOf } from '../../access/versions.ts';
import type { Delivery } from '../../db/generated/client.ts';
import { TARGET_TYPES } from '../../webhooks/send.ts';
import { isTargetEntry } from '../../access/targets.ts';
import type { WebhookView } from '../../webhooks/webhooks.ts';
import { time, version } from './fields.ts';

export const webhookSchema = z
  .object({
    id: z.string(),
    name: z.string(),
    description: z.string().nullable(),
    target: z.object({
      type: z.enum(TARGET_TYPES),
      web_hook: z
        .string()
        .optional()
        .describe('For Slack and Teams only its origin, since the rest is a secret.'),
      has_token: z.boolean(),
      recipients: z.array(z.string()).optional().describe('Without the users who have left the space.'),
      notify_involved: z.boolean().optional(),
    }),
    end_threshold: z.number().int(),
    event_types: z.array(z.string()),
    enabled: z
      .boolean()
      .describe('False after it was turned off, or its receiver answered 410. PUT turns it on.'),
    is_enabled: z.boolean().describe("Torque's name for enabled."),
    fault_count: z.number().int().describe('How many of its deliveries failed at their last attempt.'),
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
    recipient: z.string().nullable().describe('Of an email.'),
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

export function presentWebhook(webhook: WebhookView): z.infer<typeof webhookSchema> {
  return {
    id: webhook.id,
    name: webhook.name,
    description: webhook.description,
    target: {
      ...{ type: webhook.type, web_hook: webhook.url, has_token: webhook.hasToken },
      ...(webhook.type === 'Email' && {
        recipients: webhook.recipients,
        notify_involved: webhook.notifiesInvolved,
      }),
    },
    end_threshold: webhook.endThreshold,
    event_types: webhook.events,
    enabled: webhook.enabled,
    is_enabled: webhook.enabled,
    fault_count: webhook.faults,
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
    recipient: delivery.recipient,
    status: dueAt ? 'pending' : error === null ? 'delivered' : 'failed',
    attempts: delivery.attempts,
    created: delivery.createdAt.toISOString(),
    last_attempt: delivery.attemptedAt?.toISOString() ?? null,
    next_attempt: dueAt?.toISOString() ?? null,
    response_status: delivery.status,
    error,
  };
}
