import { notification } from '../../db/notifications.ts';
import { queueDeliveries } from '../webhooks/queue.ts';
import type { Locked } from './lock.ts';

/** Stores a transaction's events and wakes whoever waits for them, in one statement unless webhooks want them. */
export async function publish(locked: Locked): Promise<void> {
  const { tx, environment, events, topics } = locked;
  const { id } = environment;
  if (events.length + topics.length === 0) return;
  await queueDeliveries(locked);
  await tx.$executeRaw`
    WITH stored AS (
      INSERT INTO events (environment_id, at, data)
      SELECT ${id}, clock_timestamp(), data FROM unnest(${events.map((event) => JSON.stringify(event))}::text[]) AS data)
    ${notification([`events:${id}`, ...topics])}`;
}
