import type { Queries } from '../db/database.ts';
import type { AuditEntry, Prisma } from '../db/generated/client.ts';
import { fetchPage, type Paged, type Paging, searching } from '../db/paging.ts';

export type NewAuditEntry = Omit<Prisma.AuditEntryCreateInput, 'id' | 'at'>;

interface AuditFilter {
  spaceId?: number;
  spaceName?: string;
  actor?: string;
  action?: string;
  environmentId?: string;
  from?: Date;
  to?: Date;
  /** An entry's id: only older ones are given. */
  before?: number;
}

export async function recordDeed(queries: Queries, auditEntry: NewAuditEntry): Promise<bigint> {
  return (await queries.auditEntry.create({ data: auditEntry, select: { id: true } })).id;
}

export async function recordOutcome(
  queries: Queries,
  id: bigint,
  outcome: Partial<Pick<NewAuditEntry, 'status' | 'environmentId'>>,
): Promise<void> {
  await queries.auditEntry.updateMany({ where: { id }, data: outcome });
}

/** Newest first. */
export function listAuditEntries(
  queries: Queries,
  { from, to, before, ...exact }: AuditFilter,
  paging: Paging,
): Promise<Paged<AuditEntry>> {
  const where = {
    ...{ ...exact, at: { gte: from, lte: to }, id: { lt: before } },
    ...searching(paging.search, 'actor', 'action', 'target'),
  };
  return fetchPage(
    paging,
    (range) => queries.auditEntry.findMany({ where, orderBy: { id: 'desc' }, ...range }),
    () => queries.auditEntry.count({ where }),
  );
}
