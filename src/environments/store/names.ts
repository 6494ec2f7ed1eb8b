import type { Queries } from '../../db/database.ts';
import type { Prisma } from '../../db/generated/client.ts';

const MOST_NAMED = 20;

/** Names the environments that stand in the way of a request, for its refusal. Undefined when there are none. */
export async function nameSome(
  queries: Queries,
  where: Prisma.EnvironmentWhereInput,
): Promise<string | undefined> {
  const count = await queries.environment.count({ where });
  if (count === 0) return undefined;
  const rows = await queries.environment.findMany({
    where,
    select: { id: true, name: true, space: { select: { name: true } } },
    orderBy: { startedAt: 'asc' },
    take: MOST_NAMED,
  });
  const named = rows.map(({ id, name, space }) => `"${name}" (${space.name}/${id})`).join(', ');
  return count > rows.length ? `${named} and ${String(count - rows.length)} more` : named;
}

/** False if a live environment has the name. Others who claim it wait for the end of this transaction. */
export async function claimName(tx: Queries, spaceId: number, name: string): Promise<boolean> {
  await tx.$executeRaw`SELECT pg_advisory_xact_lock(hashtextextended(${`name ${name}`}, ${spaceId}))`;
  return (await tx.environment.count({ where: { spaceId, name, endedAt: null, isWorkflow: false } })) === 0;
}
