import { randomUUID } from 'node:crypto';
import type { Queries } from '../db/database.ts';
import type { Delivery, Space } from '../db/generated/client.ts';
import { DELIVERIES_DUE, notify } from '../db/notifications.ts';
import { fetchPage, type Paged, type Paging, searching } from '../db/paging.ts';
import type { DatabaseContext } from '../environments/context.ts';
import { Refusal } from '../problem.ts';
import { listRecipients } from './recipients.ts';
import { sealForWebhook } from './sealed.ts';
import { pingRecipients } from './try-target.ts';
import { webhookNotFound } from './webhooks.ts';

const KEEP_DAYS = 30;
const REMOVED_A_PASS = 5000;

const WITH_STATUS = {
  pending: { dueAt: { not: null } },
  delivered: { dueAt: null, error: null },
  failed: { dueAt: null, error: { not: null } },
};

/** Newest first. */
export async function listDeliveries(
  queries: Queries,
  space: Space,
  webhookId: string,
  { before, status, ...paging }: Paging & { before?: bigint; status?: keyof typeof WITH_STATUS },
): Promise<Paged<Omit<Delivery, 'notice'>>> {
  await holdWebhook(queries, space, webhookId);
  const where = {
    ...{ webhookId, id: { lt: before }, ...(status && WITH_STATUS[status]) },
    ...searching(paging.search, 'event', 'environmentId', 'recipient', 'error'),
  };
  return fetchPage(
    paging,
    (range) =>
      queries.delivery.findMany({ where, omit: { notice: true }, orderBy: { id: 'desc' }, ...range }),
    () => queries.delivery.count({ where }),
  );
}

/** Gives the first delivery, where an email has one for each recipient. */
export function ping(
  { db, keyring }: DatabaseContext,
  space: Space,
  webhookId: string,
  actor: string,
): Promise<Delivery> {
  return db.prisma.$transaction(async (tx) => {
    await holdWebhook(tx, space, webhookId);
    const notice = sealForWebhook(keyring, 'notice', { event: 'Ping', actor, space: space.name });
    await notify(tx, DELIVERIES_DUE);
    const webhook = await tx.webhook.findUniqueOrThrow({ where: { id: webhookId } });
    const [first, ...others] = pingRecipients(webhook.type, await listRecipients(tx, webhook), actor);
    const data = { webhookId, eventId: randomUUID(), event: 'Ping', notice };
    const delivery = await tx.delivery.create({ data: { ...data, recipient: first } });
    await tx.delivery.createMany({ data: others.map((recipient) => ({ ...data, recipient })) });
    return delivery;
  });
}

/** Queues the same event as a new delivery, so that the history keeps the old one. */
export function redeliver(
  { db }: DatabaseContext,
  space: Space,
  webhookId: string,
  id: bigint,
): Promise<Delivery> {
  return db.prisma.$transaction(async (tx) => {
    await holdWebhook(tx, space, webhookId);
    const data = await tx.delivery.findUnique({
      where: { id, webhookId },
      select: {
        webhookId: true,
        eventId: true,
        event: true,
        environmentId: true,
        recipient: true,
        notice: true,
      },
    });
    if (!data) {
      throw new Refusal('not_found', {
        code: 'delivery_not_found',
        message: `The webhook has no delivery ${String(id)}.`,
        hint: `Deliveries are kept for ${String(KEEP_DAYS)} days.`,
      });
    }
    await notify(tx, DELIVERIES_DUE);
    return tx.delivery.create({ data });
  });
}

export async function removeOldDeliveries(queries: Queries): Promise<void> {
  await queries.$executeRaw`
    DELETE FROM deliveries WHERE id IN (
      SELECT id FROM deliveries WHERE due_at IS NULL AND created_at < now() - make_interval(days => ${KEEP_DAYS})
      LIMIT ${REMOVED_A_PASS} FOR UPDATE SKIP LOCKED)`;
}

async function holdWebhook(queries: Queries, space: Space, id: string): Promise<void> {
  const found = await queries.$executeRaw`
    SELECT FROM webhooks WHERE id = ${id} AND space_id = ${space.id} FOR KEY SHARE`;
  if (found === 0) throw webhookNotFound(space);
}
