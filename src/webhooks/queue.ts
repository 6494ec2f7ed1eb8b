import { randomUUID } from 'node:crypto';
import type { Keyring } from '../access/keyring.ts';
import { ADMIN_EMAIL } from '../access/people/caller.ts';
import type { Queries } from '../db/database.ts';
import type { Webhook } from '../db/generated/client.ts';
import type { Notice, WebhookEvent } from './notices.ts';
import { type Involved, listInvolved, listRecipients } from './recipients.ts';
import { sealForWebhook } from './sealed.ts';

export type Subscriber = Pick<
  Webhook,
  'id' | 'spaceId' | 'type' | 'addresses' | 'userIds' | 'notifiesInvolved'
>;

/** The lock passes over a webhook that is being removed, whose foreign key would fail the transaction. */
export function lockSubscribers(
  tx: Queries,
  spaceId: number,
  event: WebhookEvent,
  at: Date,
): Promise<Subscriber[]> {
  return tx.$queryRaw`
    SELECT id, space_id AS "spaceId", type, addresses, user_ids AS "userIds", notifies_involved AS "notifiesInvolved"
    FROM webhooks WHERE space_id = ${spaceId} AND enabled AND ${event} = ANY(events) AND created_at <= ${at}
    FOR KEY SHARE SKIP LOCKED`;
}

/** Each recipient of an email gets a delivery of their own, so that a retry for one sends no copy to the others. */
export async function queueNotice(
  tx: Queries,
  keyring: Keyring,
  subscribers: Subscriber[],
  { notice, involved, at }: { notice: Notice; involved: Involved; at: Date },
): Promise<void> {
  const sealed = sealForWebhook(keyring, 'notice', notice);
  const environmentId = 'environment' in notice ? notice.environment.id : null;
  const eventId = randomUUID();
  for (const subscriber of subscribers) {
    const recipients = subscriber.type === 'Email' ? await findRecipients(tx, subscriber, involved) : [null];
    await tx.$executeRaw`
      INSERT INTO deliveries (webhook_id, event_id, event, environment_id, notice, recipient, created_at, due_at)
      SELECT id, ${eventId}, ${notice.event}, ${environmentId}, ${sealed}, recipient, ${at}, greatest(now(), paused_until)
      FROM webhooks, unnest(${recipients}::text[]) AS recipient WHERE id = ${subscriber.id}`;
  }
}

async function findRecipients(tx: Queries, subscriber: Subscriber, involved: Involved): Promise<string[]> {
  const listed = await listRecipients(tx, subscriber);
  const others = subscriber.notifiesInvolved ? await listInvolved(tx, subscriber.spaceId, involved) : [];
  // The admin token stands for no person.
  return [...new Set([...listed, ...others.filter((email) => email !== ADMIN_EMAIL)])];
}
