import { Prisma } from '../../db/generated/client.ts';
import { notification } from '../../db/notifications.ts';
import { queueDeliveries } from '../../webhooks/dispatch.ts';
import type { Locked } from '../store/lock.ts';
import { sendWrites } from './held-writes.ts';

/** Stores all that a transaction has held back, and wakes whoever waits for that. */
export async function publish(locked: Locked): Promise<void> {
  const { environment, events, topics, writes } = locked;
  const { id } = environment;
  if (events.length + topics.length === 0) return sendWrites(locked);
  await queueDeliveries(locked);
  writes.push(Prisma.sql`
    INSERT INTO events (environment_id, at, data)
    SELECT ${id}, clock_timestamp(), data FROM unnest(${events.map((event) => JSON.stringify(event))}::text[]) AS data`);
  await sendWrites(locked, notification([`events:${id}`, ...topics]));
}
