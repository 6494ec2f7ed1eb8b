import { z } from 'zod';
import { isMailbox } from '../../webhooks/channels/mail-server.ts';
import { NEEDING_ATTENTION, WEBHOOK_EVENTS } from '../../webhooks/notices.ts';
import { TARGET_TYPES } from '../../webhooks/send.ts';
import type { TargetFields } from '../../webhooks/target-fields.ts';
import type { WebhookChanges, WebhookFields } from '../../webhooks/webhooks.ts';
import { count, flag, malformed, name, oneOf, text } from './fields.ts';

const DEFAULT_END_THRESHOLD = 30;
const LONGEST_END_THRESHOLD = 30 * 24 * 60;

const target = z.object({
  type: oneOf(TARGET_TYPES).optional().describe('GenericWebhook when left out.'),
  web_hook: text(2000)
    .refine(isWebUrl, 'must be an http or https URL with no user name or password')
    .optional()
    .describe('For every type but Email. That of Slack or Teams is never shown.'),
  token: z
    .string()
    .regex(/^[!-~]([ -~]{0,998}[!-~])?$/, 'must be up to 1000 printable ASCII characters')
    .optional()
    .describe('For GenericWebhook. Sent as `Token` and `X-Torque-Token`. Stored encrypted and never shown.'),
  recipients: z
    .array(z.string().trim().toLowerCase().refine(isMailbox, 'must be one email address'))
    .max(50)
    .optional()
    .describe('For Email. The caller, if both this and notify_involved are left out.'),
  notify_involved: flag
    .optional()
    .describe(
      "For Email: also write to an approval's approvers, or to an environment's owner and collaborators.",
    ),
});

const eventTypes = z.array(oneOf(WEBHOOK_EVENTS)).max(100);
const endThreshold = count.max(LONGEST_END_THRESHOLD);

export const webhookBody = z
  .object({
    name,
    description: text(1000).optional(),
    target,
    event_types: eventTypes
      .optional()
      .describe('When left out, a GenericWebhook gets all, and another type those that need attention.'),
    end_threshold: endThreshold
      .optional()
      .describe(
        `How many minutes before an end EnvironmentEndingSoon is sent: ${String(DEFAULT_END_THRESHOLD)} when left out or 0. ` +
          'As in Torque, giving it with EnvironmentEnded asks for that reminder too.',
      ),
  })
  .meta({
    id: 'NewWebhook',
    examples: [
      {
        name: 'portal',
        target: { type: 'GenericWebhook', web_hook: 'https://portal.example.com/hooks/grainyard' },
        event_types: ['EnvironmentDeployed', 'EnvironmentEnded'],
      },
    ],
  });

export const webhookTest = webhookBody.partial({ name: true }).meta({
  id: 'WebhookTest',
  examples: [{ target: { type: 'Slack', web_hook: 'https://chat.example.com/services/T0/B0/key' } }],
});

export const webhookPatch = z
  .object({
    name,
    description: text(1000).nullable(),
    target: target
      .omit({ type: true })
      .extend({ token: target.shape.token.nullable() })
      .partial()
      .describe('If it has a token, a new URL needs the token again, or null.'),
    event_types: eventTypes,
    end_threshold: endThreshold.min(1),
    enabled: flag,
  })
  .partial()
  .meta({ id: 'WebhookPatch', description: 'Null clears a field.', examples: [{ enabled: false }] });

export function readWebhook(body: z.infer<typeof webhookBody>, caller: string): WebhookFields {
  const { name, description, end_threshold: threshold = 0 } = body;
  const fields = readTarget(body.target, caller);
  const defaults = fields.type === 'GenericWebhook' ? WEBHOOK_EVENTS : NEEDING_ATTENTION;
  const events = new Set(body.event_types ?? defaults);
  if (threshold > 0 && events.has('EnvironmentEnded')) events.add('EnvironmentEndingSoon');
  return {
    ...fields,
    name,
    description,
    events: [...events],
    endThreshold: threshold || DEFAULT_END_THRESHOLD,
  };
}

export function readTarget(given: z.infer<typeof target>, caller: string): TargetFields {
  const { type = 'GenericWebhook', web_hook: url, token, notify_involved: notifiesInvolved = false } = given;
  if (type !== 'Email' && url === undefined)
    throw malformed('target.web_hook', `A ${type} target needs "target.web_hook", the URL to post to.`);
  const recipients = given.recipients ?? (type === 'Email' && !notifiesInvolved ? [caller] : []);
  return { type, url, token, recipients, notifiesInvolved };
}

export function readWebhookPatch(body: z.infer<typeof webhookPatch>): WebhookChanges {
  const { target: given, event_types, end_threshold: endThreshold, ...rest } = body;
  return {
    ...{ ...rest, endThreshold, url: given?.web_hook, token: given?.token },
    ...{ recipients: given?.recipients, notifiesInvolved: given?.notify_involved },
    events: event_types && [...new Set(event_types)],
  };
}

function isWebUrl(given: string): boolean {
  const url = URL.canParse(given) ? new URL(given) : undefined;
  return url !== undefined && /^https?:$/.test(url.protocol) && url.username + url.password === '';
}
