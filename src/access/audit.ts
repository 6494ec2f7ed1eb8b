import type { Queries } from '../db/database.ts';
import type { AuditEntry, Prisma } from '../db/generated/client.ts';
import { fetchPage, type Paged, type Paging, searching } from '../db/paging.ts';

const MOST_ENVIRONMENTS = 1000;
const ENTRIES_A_READ = MOST_ENVIRONMENTS;
const REMOVED_A_PASS = 20_000;

export type NewAuditEntry = Omit<Prisma.AuditEntryCreateInput, 'id' | 'at'>;

export type NamedAuditEntry = AuditEntry & { environmentName?: string };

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
export async function listAuditEntries(
  queries: Queries,
  filter: AuditFilter,
  paging: Paging,
): Promise<Paged<NamedAuditEntry>> {
  const where = await matching(queries, filter, paging.search);
  const { items, total } = await fetchPage(
    paging,
    (range) => queries.auditEntry.findMany({ where, orderBy: { id: 'desc' }, ...range }),
    () => queries.auditEntry.count({ where }),
  );
  return { total, items: await addNames(queries, items) };
}

/** All that match, oldest first. It holds one batch in memory, and no connection between batches. */
export async function* readAuditEntries(
  queries: Queries,
  filter: AuditFilter,
  search?: string,
): AsyncGenerator<NamedAuditEntry> {
  const where = await matching(queries, filter, search);
  for (let after: bigint | undefined = 0n; after !== undefined;) {
    const batch: AuditEntry[] = await queries.auditEntry.findMany({
      where: { AND: [where, { id: { gt: after } }] },
      orderBy: { id: 'asc' },
      take: ENTRIES_A_READ,
    });
    yield* await addNames(queries, batch);
    after = batch.at(ENTRIES_A_READ - 1)?.id;
  }
}

/** Removes one bounded batch. Any number of servers may do so at once. */
export async function removeOldAuditEntries(queries: Queries, days: number): Promise<void> {
  await queries.$executeRaw`
    DELETE FROM audit_entries WHERE id IN (
      SELECT id FROM audit_entries WHERE at < now() - make_interval(days => ${days})
      ORDER BY at LIMIT ${REMOVED_A_PASS} FOR UPDATE SKIP LOCKED)`;
}

/** A search also finds the entries of the newest environments that have such a name. */
async function matching(
  queries: Queries,
  { from, to, before, ...exact }: AuditFilter,
  search: string | undefined,
): Promise<Prisma.AuditEntryWhereInput> {
  const named = search
    ? await findNames(queries, { spaceId: exact.spaceId, ...searching(search, 'name') })
    : [];
  const { OR: found } = searching(search, 'actor', 'action', 'target');
  return {
    ...{ ...exact, at: { gte: from, lte: to }, id: { lt: before } },
    OR: found && [...found, { environmentId: { in: named.map(({ id }) => id) } }],
  };
}

async function addNames(queries: Queries, entries: AuditEntry[]): Promise<NamedAuditEntry[]> {
  const shown = await findNames(queries, {
    id: { in: entries.flatMap(({ environmentId }) => environmentId ?? []) },
  });
  const names = new Map<string | null, string>(shown.map(({ id, name }) => [id, name]));
  return entries.map((entry) => ({ ...entry, environmentName: names.get(entry.environmentId) }));
}

function findNames(
  queries: Queries,
  where: Prisma.EnvironmentWhereInput,
): Promise<Record<'id' | 'name', string>[]> {
  return queries.environment.findMany({
    ...{ where, orderBy: { startedAt: 'desc' }, take: MOST_ENVIRONMENTS },
    select: { id: true, name: true },
  });
}
