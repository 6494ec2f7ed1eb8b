import type { Logger } from 'pino';
import { removeOldAuditEntries } from '../access/audit.ts';
import { forgetOldResults } from '../access/once.ts';
import { forgetOldGuesses } from '../access/people/guesses.ts';
import { forgetUsedTickets } from '../access/sso/sign-in.ts';
import { createBackground } from '../background.ts';
import { pollRepositories } from '../catalog/sync.ts';
import { removeUnusedTrees } from '../catalog/trees.ts';
import type { ServerContext } from '../environments/context.ts';
import { removeExpired, type Retention } from '../environments/store/retention.ts';
import { removeUnusedUploads } from '../inputs/uploads/store.ts';
import { redactInputs, redactParameters } from '../redaction/redact.ts';
import { repeat } from '../repeat.ts';
import { removeOldDeliveries } from '../webhooks/deliveries.ts';
import { removeOldFirings } from '../workflows/triggers/firings.ts';

const RETENTION_MS = 60_000;
const REDACT_MS = 5000;
const POLL_MS = 1000;

export interface UpkeepSettings extends Retention {
  /** How often each repository is synced unasked; 0 for never. */
  syncSeconds: number;
  /** For ever when 0 or absent. */
  keepAuditDays?: number;
}

/** The slow background work, kept apart from the sweep so that it never delays that. */
export function startUpkeep(
  context: ServerContext,
  settings: UpkeepSettings,
  log: Logger,
): { stop: () => Promise<void> } {
  const { syncSeconds, keepAuditDays } = settings;
  const loops = [
    repeat(RETENTION_MS, () => removeExpired(context.db.prisma, settings), log),
    repeat(REDACT_MS, () => redactParameters(context).then(() => redactInputs(context)), log),
    repeat(RETENTION_MS, () => forgetOldGuesses(context.db.prisma), log),
    repeat(RETENTION_MS, () => forgetUsedTickets(context.db.prisma), log),
    repeat(RETENTION_MS, () => removeUnusedTrees(context.db.prisma), log),
    repeat(RETENTION_MS, () => removeUnusedUploads(context.db.prisma), log),
    repeat(RETENTION_MS, () => removeOldDeliveries(context.db.prisma), log),
    repeat(RETENTION_MS, () => removeOldFirings(context.db.prisma), log),
    repeat(RETENTION_MS, () => forgetOldResults(context.db.prisma), log),
  ];
  if (keepAuditDays)
    loops.push(repeat(RETENTION_MS, () => removeOldAuditEntries(context.db.prisma, keepAuditDays), log));
  const polling = createBackground(log);
  if (syncSeconds > 0)
    loops.push(repeat(POLL_MS, () => polling.start(pollRepositories(context.catalog, syncSeconds)), log));
  return {
    async stop() {
      await Promise.all(loops.map(({ stop }) => stop()));
      await polling.stop();
    },
  };
}
