import type { Queries } from '../../../db/database.ts';
import type { Prisma } from '../../../db/generated/client.ts';
import { fetchPage, type Paged } from '../../../db/paging.ts';

export const DEPENDENT_TYPES = [
  ...['environment', 'ended_environment', 'blueprint', 'publication', 'policy', 'repository', 'space'],
  ...['parameter', 'credential', 'webhook', 'delivery', 'user', 'group', 'token', 'approval', 'rego_policy'],
] as const;

/** Of each type. The total tells of the rest. */
export const MOST_LISTED = 50;

export interface Dependent {
  name: string;
  spaceName?: string;
  environmentId?: string;
  repositoryName?: string;
}

/** The things of one type that need a record, or that go with it. */
export interface Dependents extends Paged<Dependent> {
  type: (typeof DEPENDENT_TYPES)[number];
  /** `blocks` refuses the removal, and `needs_force` refuses it unless it is forced. The others let it happen. */
  effect: 'blocks' | 'needs_force' | 'affected' | 'removed';
}

export function listed(all: Dependent[]): Paged<Dependent> {
  return { items: all.slice(0, MOST_LISTED), total: all.length };
}

export async function environmentsWhere(
  queries: Queries,
  where: Prisma.EnvironmentWhereInput,
): Promise<Paged<Dependent>> {
  const select = { id: true, name: true, space: { select: { name: true } } };
  const { items, total } = await fetchPage(
    { take: MOST_LISTED },
    (range) => queries.environment.findMany({ where, select, orderBy: { startedAt: 'asc' }, ...range }),
    () => queries.environment.count({ where }),
  );
  return {
    total,
    items: items.map(({ id, name, space }) => ({ name, environmentId: id, spaceName: space.name })),
  };
}

/** A Rego policy outlasts its repository, its spaces and its approvers. */
export async function regoPoliciesWhere(
  queries: Queries,
  where: Prisma.RegoPolicyWhereInput,
): Promise<Dependents> {
  const policies = await queries.regoPolicy.findMany({
    where,
    select: { name: true },
    orderBy: { name: 'asc' },
  });
  return { type: 'rego_policy', effect: 'affected', ...listed(policies) };
}
