import type { Logger } from 'pino';
import { createBackground } from '../background.ts';
import { pollRepositories } from '../catalog/poll.ts';
import { concealParameters } from '../environments/conceal/conceal.ts';
import { removeExpired, type Retention } from '../environments/retention.ts';
import { removeOldDeliveries } from '../environments/webhooks/deliveries.ts';
import type { Yard } from '../environments/yard.ts';
import { repeat } from '../repeat.ts';

const RETENTION_MS = 60_000;
const CONCEAL_MS = 5000;
const POLL_MS = 1000;

export interface UpkeepSettings extends Retention {
  /** How often each repository is synced unasked; 0 for never. */
  syncSeconds: number;
}

/** The slow background work, kept apart from the sweep so that it never delays that. */
export function startUpkeep(
  yard: Yard,
  settings: UpkeepSettings,
  log: Logger,
): { stop: () => Promise<void> } {
  const { syncSeconds } = settings;
  const loops = [
    repeat(RETENTION_MS, () => removeExpired(yard.db.prisma, settings), log),
    repeat(CONCEAL_MS, () => concealParameters(yard), log),
    repeat(RETENTION_MS, () => removeOldDeliveries(yard.db.prisma), log),
  ];
  const polling = createBackground(log);
  if (syncSeconds > 0)
    loops.push(repeat(POLL_MS, () => polling.start(pollRepositories(yard.catalog, syncSeconds)), log));
  return {
    async stop() {
      await Promise.all(loops.map(({ stop }) => stop()));
      await polling.stop();
    },
  };
}
