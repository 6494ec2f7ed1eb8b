import { EXAMPLES_URL } from './address.ts';
import type { Catalog } from './catalog.ts';
import { syncOrRecordFailure } from './sync.ts';

const POLLS_AT_ONCE = 4;

/** The ids of the repositories that are being polled. A host that hangs is not asked again meanwhile. */
const pollsUnderWay = new WeakMap<Catalog, Set<number>>();

/** Syncs a few repositories whose turn has come. None shows as `syncing`, so nothing waits for these syncs. */
export async function pollRepositories(catalog: Catalog, everySeconds: number): Promise<void> {
  const { prisma } = catalog.db;
  const underWay = pollsUnderWay.get(catalog) ?? new Set();
  pollsUnderWay.set(catalog, underWay);
  const due = await prisma.$queryRaw<{ id: number }[]>`
    UPDATE repositories SET polled_at = now() WHERE id IN (
      SELECT id FROM repositories
      WHERE status <> 'syncing' AND url <> ${EXAMPLES_URL} AND polled_at < now() - make_interval(secs => ${everySeconds})
        AND id <> ALL (${[...underWay]}::int[])
      ORDER BY polled_at LIMIT ${POLLS_AT_ONCE} FOR NO KEY UPDATE SKIP LOCKED)
    RETURNING id`;
  if (due.length === 0) return;
  const repositories = await prisma.repository.findMany({
    where: { id: { in: due.map(({ id }) => id) }, status: { not: 'syncing' } },
  });
  const syncs = repositories.map((repository) => {
    underWay.add(repository.id);
    return syncOrRecordFailure(catalog, repository).finally(() => underWay.delete(repository.id));
  });
  await Promise.allSettled(syncs);
  await Promise.all(syncs);
}
