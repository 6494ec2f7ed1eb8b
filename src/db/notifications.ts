import { EventEmitter, once } from 'node:events';
import { setTimeout as delay } from 'node:timers/promises';
import type { Logger } from 'pino';
import { Connection } from './connection.ts';
import type { Queries } from './database.ts';
import { Prisma } from './generated/client.ts';

export const CHANNEL = 'grainyard';
const RECONNECT_MS = 1000;
/** What a lost notification costs a waiter. */
const RECHECK_MS = 3000;

/**
 * What changed: an environment's status or events, a space's repositories, an agent's queued runs, a run's log or its
 * wish to be cancelled, what webhooks have to send, or which workflows have to start.
 */
type Subject =
  'environment' | 'events' | 'repositories' | 'queue' | 'log' | 'cancel' | 'deliveries' | 'firings';

export type Topic = `${Subject}:${string}`;

export const DELIVERIES_DUE: Topic = 'deliveries:due';
export const FIRINGS_DUE: Topic = 'firings:due';

export interface Notifications {
  /** Returns the function that unsubscribes. */
  subscribe(topic: Topic, listener: () => void): () => void;
  /**
   * Waits until `holds` is true, asking whenever the topic is notified. False when the signal came first. It also asks
   * every few seconds, unless the topic `isRepeated` for as long as there is something to find.
   */
  until(
    topic: Topic,
    holds: () => Promise<boolean>,
    signal: AbortSignal,
    isRepeated?: boolean,
  ): Promise<boolean>;
  close(): Promise<void>;
}

/** Tells every process, when the transaction commits. A notification is only a hint to read the rows again. */
export async function notify(queries: Queries, ...topics: Topic[]): Promise<void> {
  await queries.$executeRaw(notification(topics));
}

/** The same as a SELECT, to end a statement that makes the change. */
export function notification(topics: Topic[]): Prisma.Sql {
  return Prisma.sql`SELECT pg_notify(${CHANNEL}, topic) FROM unnest(${topics}::text[]) AS topic`;
}

/** The same as an expression, for an id that only the statement knows. */
export function notificationOf(subject: Subject, id: Prisma.Sql): Prisma.Sql {
  return Prisma.sql`pg_notify(${CHANNEL}, ${`${subject}:`} || ${id})`;
}

export function listenForNotifications(url: string, log: Logger): Notifications {
  const topics = new EventEmitter().setMaxListeners(0);
  const closing = new AbortController();
  const listening = keepListening(url, topics, closing.signal, log);

  const subscribe: Notifications['subscribe'] = (topic, listener) => {
    topics.on(topic, listener);
    return () => topics.off(topic, listener);
  };

  return {
    subscribe,
    async until(topic, holds, signal, isRepeated = false) {
      for (;;) {
        // Subscribing before asking leaves no gap in which a change could be missed.
        const { promise: woken, wake } = wakeUp(signal, isRepeated);
        const unsubscribe = subscribe(topic, wake);
        try {
          if (await holds()) return true;
          if (signal.aborted || closing.signal.aborted) return false;
          await woken;
        } finally {
          wake();
          unsubscribe();
        }
      }
    },
    async close() {
      closing.abort();
      await listening;
    },
  };
}

function wakeUp(signal: AbortSignal, isRepeated: boolean): { promise: Promise<void>; wake: () => void } {
  let wake = (): void => undefined;
  const promise = new Promise<void>((resolve) => {
    wake = () => {
      clearTimeout(timer);
      signal.removeEventListener('abort', wake);
      resolve();
    };
    const timer = isRepeated ? undefined : setTimeout(wake, RECHECK_MS);
    signal.addEventListener('abort', wake);
  });
  return { promise, wake };
}

async function keepListening(
  url: string,
  topics: EventEmitter,
  signal: AbortSignal,
  log: Logger,
): Promise<void> {
  while (!signal.aborted) {
    const client = new Connection({ connectionString: url });
    client.on('notification', ({ payload }) => topics.emit(payload ?? ''));
    try {
      await client.connect();
      await client.query(`LISTEN ${CHANNEL}`);
      // Whatever was sent while nobody listened is lost, so everyone looks again.
      for (const topic of topics.eventNames()) topics.emit(topic);
      await once(client, 'end', { signal });
    } catch (error) {
      log.debug({ err: error }, 'stopped listening for notifications');
    }
    await client.end();
    await delay(RECONNECT_MS, undefined, { signal }).catch(() => undefined);
  }
}
