import type { Logger } from 'pino';
import { DELIVERIES_DUE } from '../db/notifications.ts';
import type { DatabaseContext } from '../environments/context.ts';
import { repeat } from '../repeat.ts';
import { attemptNext } from './attempt.ts';
import type { SendSettings } from './send.ts';

const RESTART_MS = 1000;

/** Has the outbox dispatched, and sends what is due, until stopped. Each webhook has its own line, so a slow receiver holds up only itself. */
export function startSender(
  context: DatabaseContext,
  { dispatch, ...settings }: SendSettings & { dispatch: () => Promise<void> },
  log: Logger,
): { stop: () => Promise<void> } {
  const { prisma, notifications } = context.db;
  const stopping = new AbortController();
  const { signal } = stopping;
  const lines = new Map<string, Promise<void>>();

  async function drain(webhook: string): Promise<void> {
    try {
      while (!signal.aborted && (await attemptNext(context, webhook, settings, signal)));
    } catch (error) {
      log.warn({ err: error, webhook }, 'a delivery could not be attempted, and will be tried again');
    }
  }

  async function openLines(): Promise<boolean> {
    if (signal.aborted) return true;
    await dispatch();
    const due = await prisma.$queryRaw<{ id: string }[]>`
      SELECT DISTINCT webhook_id AS id FROM deliveries WHERE due_at <= now()`;
    for (const { id } of due) {
      if (!lines.has(id))
        lines.set(
          id,
          drain(id).finally(() => lines.delete(id)),
        );
    }
    return false;
  }

  // The wait also looks every few seconds unasked, which finds the retries.
  const watching = repeat(
    RESTART_MS,
    async () => {
      await notifications.until(DELIVERIES_DUE, openLines, signal);
    },
    log,
  );
  return {
    async stop() {
      stopping.abort();
      await watching.stop();
      await Promise.all(lines.values());
    },
  };
}
