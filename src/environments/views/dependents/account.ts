import { findGroup } from '../../../access/people/groups.ts';
import { findServiceAccount } from '../../../access/people/service-accounts.ts';
import { findUser, type UserView } from '../../../access/people/users.ts';
import type { Queries } from '../../../db/database.ts';
import type { Prisma } from '../../../db/generated/client.ts';
import { escapeLike, type Paged } from '../../../db/paging.ts';
import { findNotTornDown } from '../../store/retention.ts';
import { type Dependent, type Dependents, environmentsWhere, listed, regoPoliciesWhere } from './groups.ts';

const NAMES = { select: { name: true }, orderBy: { name: 'asc' } } as const;

export async function dependentsOfSpace(queries: Queries, spaceId: number): Promise<Dependents[]> {
  const own = { where: { spaceId }, ...NAMES };
  const granted = { grants: { some: { spaceId } } };
  const users = await queries.user.findMany({
    where: granted,
    select: { email: true, spaceId: true },
    orderBy: { email: 'asc' },
  });
  const addresses = (home: number | null): Paged<Dependent> =>
    listed(users.flatMap((user) => (user.spaceId === home ? { name: user.email } : [])));
  const left = { id: { in: await findNotTornDown(queries, spaceId) }, endedAt: { not: null } };
  return [
    {
      type: 'environment',
      effect: 'blocks',
      ...(await environmentsWhere(queries, { spaceId, endedAt: null })),
    },
    { type: 'ended_environment', effect: 'needs_force', ...(await environmentsWhere(queries, left)) },
    {
      type: 'ended_environment',
      effect: 'removed',
      ...(await environmentsWhere(queries, { spaceId, endedAt: { not: null }, NOT: left })),
    },
    { type: 'repository', effect: 'removed', ...listed(await queries.repository.findMany(own)) },
    await regoPoliciesWhere(queries, {
      OR: [{ repository: { spaceId } }, { allowedSpaceIds: { has: spaceId } }],
    }),
    { type: 'parameter', effect: 'removed', ...listed(await queries.parameter.findMany(own)) },
    { type: 'credential', effect: 'removed', ...listed(await queries.credential.findMany(own)) },
    { type: 'webhook', effect: 'removed', ...listed(await queries.webhook.findMany(own)) },
    { type: 'token', effect: 'removed', ...(await tokensWhere(queries, { spaceId })) },
    { type: 'user', effect: 'removed', ...addresses(spaceId) },
    { type: 'user', effect: 'affected', ...addresses(null) },
    {
      type: 'group',
      effect: 'affected',
      ...listed(await queries.group.findMany({ where: granted, ...NAMES })),
    },
  ];
}

export async function dependentsOfUser(queries: Queries, email: string): Promise<Dependents[]> {
  return dependentsOf(queries, await findUser(queries, email));
}

export async function dependentsOfServiceAccount(
  queries: Queries,
  spaceId: number,
  name: string,
): Promise<Dependents[]> {
  const all = await dependentsOf(queries, {
    ...(await findServiceAccount(queries, spaceId, name)),
    memberships: [],
  });
  return all.filter(({ type }) => type !== 'space');
}

async function dependentsOf(
  queries: Queries,
  { id: userId, email, memberships }: Pick<UserView, 'id' | 'email' | 'memberships'>,
): Promise<Dependents[]> {
  const owned: Prisma.EnvironmentWhereInput = {
    ...{ endedAt: null, participants: { has: email } },
    OR: [{ ownerEmail: { equals: escapeLike(email), mode: 'insensitive' } }, { initiatorEmail: email }],
  };
  const asking: Prisma.EnvironmentWhereInput = {
    approverUsers: { has: email },
    approvals: { some: { status: 'pending', users: { has: email } } },
  };
  const spaces = await queries.space.findMany({ where: { grants: { some: { userId } } }, ...NAMES });
  return [
    { type: 'environment', effect: 'affected', ...(await environmentsWhere(queries, owned)) },
    { type: 'approval', effect: 'affected', ...(await environmentsWhere(queries, asking)) },
    { type: 'token', effect: 'removed', ...(await tokensWhere(queries, { userId, spaceId: { not: null } })) },
    await regoPoliciesWhere(queries, { approverUsers: { has: email } }),
    { type: 'space', effect: 'affected', ...listed(spaces) },
    { type: 'group', effect: 'affected', ...listed(memberships.map(({ group }) => group)) },
  ];
}

export async function dependentsOfGroup(queries: Queries, name: string): Promise<Dependents[]> {
  const { memberships, grants } = await findGroup(queries, name);
  const named = { has: name.toLowerCase() };
  const asking: Prisma.EnvironmentWhereInput = {
    approverGroups: named,
    approvals: { some: { status: 'pending', groups: named } },
  };
  return [
    { type: 'approval', effect: 'affected', ...(await environmentsWhere(queries, asking)) },
    await regoPoliciesWhere(queries, { approverGroups: named }),
    { type: 'user', effect: 'affected', ...listed(memberships.map(({ user }) => ({ name: user.email }))) },
    { type: 'space', effect: 'affected', ...listed(grants.map(({ space }) => space)) },
  ];
}

async function tokensWhere(queries: Queries, where: Prisma.TokenWhereInput): Promise<Paged<Dependent>> {
  const tokens = await queries.token.findMany({
    where: { ...where, expiresAt: { gt: new Date() } },
    select: { title: true, space: { select: { name: true } } },
    orderBy: { createdAt: 'asc' },
  });
  return listed(tokens.map(({ title, space }) => ({ name: title, spaceName: space?.name })));
}
