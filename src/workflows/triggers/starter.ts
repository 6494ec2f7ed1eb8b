import { setTimeout as delay } from 'node:timers/promises';
import type { Logger } from 'pino';
import { FIRINGS_DUE } from '../../db/notifications.ts';
import type { ServerContext } from '../../environments/context.ts';
import { repeat } from '../../repeat.ts';
import { claimFiring } from './firings.ts';
import { startFiring } from './start-firing.ts';

const RESTART_MS = 1000;
const SLOW_MS = 1000;
const MOST_AT_ONCE = 16;

/**
 * Starts the runs of firings until stopped. It takes one at a time, which leaves the API its share of the process and
 * of the database. It goes on without a slow one, which may be waiting for a git host.
 */
export function startFirings(context: ServerContext, log: Logger): { stop: () => Promise<void> } {
  const { prisma, notifications } = context.db;
  const stopping = new AbortController();
  const { signal } = stopping;
  const underWay = new Map<string, Promise<void>>();

  async function startDue(): Promise<boolean> {
    while (!signal.aborted && underWay.size < MOST_AT_ONCE) {
      const firing = await claimFiring(prisma, [...underWay.keys()]);
      if (!firing) break;
      const starting = startFiring(context, firing)
        .catch((error: unknown) => {
          log.warn({ err: error, firing: firing.id }, "a workflow's run could not be started");
        })
        .finally(() => underWay.delete(firing.id));
      underWay.set(firing.id, starting);
      await Promise.race([starting, delay(SLOW_MS, undefined, { ref: false })]);
    }
    return signal.aborted;
  }

  // The wait also looks every few seconds unasked, which finds those whose environment has settled since.
  const watching = repeat(
    RESTART_MS,
    async () => {
      await notifications.until(FIRINGS_DUE, startDue, signal);
    },
    log,
  );
  return {
    async stop() {
      stopping.abort();
      await watching.stop();
      await Promise.all(underWay.values());
    },
  };
}
