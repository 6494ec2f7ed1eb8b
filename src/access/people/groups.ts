import type { Database, Queries } from '../../db/database.ts';
import type { Prisma, SpaceRole } from '../../db/generated/client.ts';
import { fetchPage, type Paged, type Paging, searching } from '../../db/paging.ts';
import { Refusal } from '../../problem.ts';
import { findSpace } from '../spaces.ts';
import { requireVersion, versionOf } from '../versions.ts';
import { findUser } from './users.ts';

const SHOWN = {
  memberships: { select: { user: { select: { email: true } } }, orderBy: { user: { email: 'asc' } } },
  grants: { select: { role: true, space: { select: { name: true } } }, orderBy: { id: 'asc' } },
} as const;

export type GroupView = Prisma.GroupGetPayload<{ include: typeof SHOWN }>;

/** A list that is given replaces the group's. */
export interface GroupFields {
  name?: string;
  description?: string | null;
  isAdmin?: boolean;
  idpIdentifier?: string | null;
  emails?: string[];
  /** These two change the users, and keep the others. */
  joining?: string[];
  leaving?: string[];
  roles?: { space: string; role: SpaceRole }[];
}

export function listGroups(queries: Queries, paging: Paging): Promise<Paged<GroupView>> {
  const where = searching(paging.search, 'name', 'description');
  return fetchPage(
    paging,
    (range) => queries.group.findMany({ where, include: SHOWN, orderBy: { name: 'asc' }, ...range }),
    () => queries.group.count({ where }),
  );
}

export async function findGroup(queries: Queries, name: string): Promise<GroupView> {
  const group = await queries.group.findUnique({ where: { name }, include: SHOWN });
  if (group) return group;
  throw new Refusal('not_found', { code: 'group_not_found', message: `There is no group "${name}".` });
}

export function createGroup(db: Database, fields: GroupFields & { name: string }): Promise<GroupView> {
  return db.prisma.$transaction(async (tx) => {
    await lockGroups(tx);
    await requireFreeName(tx, fields.name);
    return fill(tx, (await tx.group.create({ data: { name: fields.name } })).id, fields);
  });
}

export function editGroup(
  db: Database,
  name: string,
  fields: GroupFields,
  version?: string,
): Promise<GroupView> {
  return db.prisma.$transaction(async (tx) => {
    await lockGroups(tx);
    const group = await findGroup(tx, name);
    requireVersion(`The group "${name}"`, versionOf(group), version);
    await requireFreeName(tx, fields.name ?? name, group.id);
    await tx.$executeRaw`
      UPDATE rego_policies SET approver_groups = array_replace(approver_groups, lower(${name}), lower(${fields.name ?? name}))
      WHERE lower(${name}) = ANY (approver_groups)`;
    const edited = await fill(tx, group.id, fields);
    if (edited.idpIdentifier === group.idpIdentifier) return edited;
    await tx.membership.deleteMany({ where: { groupId: group.id, fromProvider: true } });
    return findGroup(tx, edited.name);
  });
}

export async function removeGroup(queries: Queries, name: string): Promise<void> {
  await queries.group.deleteMany({ where: { id: (await findGroup(queries, name)).id } });
}

export async function lockGroups(tx: Queries): Promise<void> {
  await tx.$executeRaw`LOCK TABLE groups IN SHARE ROW EXCLUSIVE MODE`;
}

/** Approvals name groups in any letter case, so two may not differ by that alone. */
async function requireFreeName(tx: Queries, name: string, own = 0): Promise<void> {
  const taken = await tx.$executeRaw`SELECT FROM groups WHERE lower(name) = lower(${name}) AND id <> ${own}`;
  if (taken === 0) return;
  throw new Refusal('conflict', {
    code: 'group_exists',
    message: `There is already a group "${name}", in some letter case.`,
    path: 'group_name',
  });
}

async function fill(tx: Queries, id: number, fields: GroupFields): Promise<GroupView> {
  const { emails, joining = [], leaving = [], roles, ...own } = fields;
  const members = [];
  for (const email of new Set([...(emails ?? []), ...joining]))
    if (!leaving.includes(email)) members.push({ userId: (await findUser(tx, email, 'invalid')).id });
  // A list that repeats the provider's members must not make them permanent. Only `joining` does that.
  const gone = emails ? { id: { notIn: members.map(({ userId }) => userId) } } : { email: { in: leaving } };
  await tx.membership.deleteMany({
    where: { groupId: id, user: { OR: [gone, { email: { in: joining } }] } },
  });
  const grants = new Map<number, SpaceRole>();
  for (const { space, role } of roles ?? []) grants.set((await findSpace(tx, space)).id, role);
  return tx.group.update({
    where: { id },
    data: {
      ...own,
      memberships: { createMany: { data: members, skipDuplicates: true } },
      grants: roles && {
        deleteMany: {},
        createMany: { data: [...grants].map(([spaceId, role]) => ({ spaceId, role })) },
      },
    },
    include: SHOWN,
  });
}
