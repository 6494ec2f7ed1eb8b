import type { Queries } from '../db/database.ts';
import type { AuditEntry, Prisma } from '../db/generated/client.ts';
import { fetchPage, type Paged, type Paging, searching } from '../db/paging.ts';

const MOST_ENVIRONMENTS = 1000;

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

/** Newest first. A search also finds the entries of the newest environments that have such a name. */
export async function listAuditEntries(
  queries: Queries,
  { from, to, before, ...exact }: AuditFilter,
  paging: Paging,
): Promise<Paged<AuditEntry & { environmentName?: string }>> {
  const { search } = paging;
  const findNames = (where: Prisma.EnvironmentWhereInput): Promise<Record<'id' | 'name', string>[]> =>
    queries.environment.findMany({
      ...{ where, orderBy: { startedAt: 'desc' }, take: MOST_ENVIRONMENTS },
      select: { id: true, name: true },
    });
  const named = search ? await findNames({ spaceId: exact.spaceId, ...searching(search, 'name') }) : [];
  const { OR: matching } = searching(search, 'actor', 'action', 'target');
  const where = {
    ...{ ...exact, at: { gte: from, lte: to }, id: { lt: before } },
    OR: matching && [...matching, { environmentId: { in: named.map(({ id }) => id) } }],
  };
  const { items, total } = await fetchPage(
    paging,
    (range) => queries.auditEntry.findMany({ where, orderBy: { id: 'desc' }, ...range }),
    () => queries.auditEntry.count({ where }),
  );
  const shown = await findNames({ id: { in: items.flatMap(({ environmentId }) => environmentId ?? []) } });
  const names = new Map<string | null, string>(shown.map(({ id, name }) => [id, name]));
  return {
    total,
    items: items.map((entry) => ({ ...entry, environmentName: names.get(entry.environmentId) })),
  };
}
