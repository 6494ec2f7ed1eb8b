import { stringify } from 'csv-stringify/sync';
import { z } from 'zod';
import type { NamedAuditEntry } from '../../access/audit.ts';
import { time } from './fields.ts';

const maybe = z.string().nullable();

const auditEntry = z.object({
  id: z.number().int(),
  time,
  actor: z.string(),
  token_id: maybe,
  address: maybe,
  action: z.string(),
  space_name: maybe,
  environment_id: maybe,
  environment_name: maybe.describe('As it is now. Null once the environment has been removed.'),
  target: z.string(),
  status: z.number().int().optional().describe("The reply's. Absent if there never was one."),
});

export const auditLog = z
  .object({
    entries: z.array(auditEntry),
    keep_days: z.number().int().describe('How long the server keeps an entry. 0 is for ever.'),
  })
  .meta({ id: 'AuditLog' });

export const EXPORT_TYPES = { csv: 'text/csv', jsonl: 'application/x-ndjson' };

export function presentAuditEntry(entry: NamedAuditEntry): z.infer<typeof auditEntry> {
  const { actor, address, action, target } = entry;
  return {
    ...{ id: Number(entry.id), time: entry.at.toISOString(), actor, address, action, target },
    token_id: entry.tokenId,
    space_name: entry.spaceName,
    environment_id: entry.environmentId,
    environment_name: entry.environmentName ?? null,
    status: entry.status ?? undefined,
  };
}

/** The lines of an export. In CSV, a field that a spreadsheet would run as a formula gets a quote in front. */
export async function* formatAuditEntries(
  entries: AsyncIterable<NamedAuditEntry>,
  format: keyof typeof EXPORT_TYPES,
): AsyncGenerator<string> {
  const columns = auditEntry.keyof().options;
  if (format === 'csv') yield stringify([columns]);
  for await (const entry of entries) {
    const shown = presentAuditEntry(entry);
    yield format === 'csv'
      ? stringify([shown], { columns, escape_formulas: true, quoted_string: true })
      : `${JSON.stringify(shown)}\n`;
  }
}
