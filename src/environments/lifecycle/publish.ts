import { notification } from '../../db/notifications.ts';
import type { Locked } from './lock.ts';

/** Stores a transaction's events and wakes whoever waits for them, in one statement. */
export async function publish({ tx, environment: { id }, events, topics }: Locked): Promise<void> {
  if (events.length + topics.length === 0) return;
  await tx.$executeRaw`
    WITH stored AS (
      INSERT INTO events (environment_id, at, data)
      SELECT ${id}, clock_timestamp(), data FROM unnest(${events.map((event) => JSON.stringify(event))}::text[]) AS data)
    ${notification([`events:${id}`, ...topics])}`;
}
