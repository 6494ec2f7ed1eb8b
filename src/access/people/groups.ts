import type { Database, Queries } from '../../db/database.ts';
import type { Prisma, SpaceRole } from '../../db/generated/client.ts';
import { Refusal } from '../../problem.ts';
import { findSpace } from '../spaces.ts';
import { findUser } from './users.ts';

const SHOWN = {
  memberships: { select: { user: { select: { email: true } } }, orderBy: { user: { email: 'asc' } } },
  grants: { select: { role: true, space: { select: { name: true } } }, orderBy: { id: 'asc' } },
} as const;

export type GroupView = Prisma.GroupGetPayload<{ include: typeof SHOWN }>;

/** A list that is given replaces the group's. */
export interface GroupFields {
  name?: string;
  description?: string;
  isAdmin?: boolean;
  emails?: string[];
  roles?: { space: string; role: SpaceRole }[];
}

export function listGroups(queries: Queries): Promise<GroupView[]> {
  return queries.group.findMany({ include: SHOWN, orderBy: { name: 'asc' } });
}

export function createGroup(db: Database, fields: GroupFields & { name: string }): Promise<GroupView> {
  return db.prisma.$transaction(async (tx) => {
    await requireFreeName(tx, fields.name);
    return fill(tx, (await tx.group.create({ data: { name: fields.name } })).id, fields);
  });
}

export function editGroup(db: Database, name: string, fields: GroupFields): Promise<GroupView> {
  return db.prisma.$transaction(async (tx) => {
    const id = await findGroupId(tx, name);
    await requireFreeName(tx, fields.name ?? name, id);
    return fill(tx, id, fields);
  });
}

export async function removeGroup(queries: Queries, name: string): Promise<void> {
  await queries.group.deleteMany({ where: { id: await findGroupId(queries, name) } });
}

async function findGroupId(queries: Queries, name: string): Promise<number> {
  const group = await queries.group.findUnique({ where: { name } });
  if (group) return group.id;
  throw new Refusal('not_found', { code: 'group_not_found', message: `There is no group "${name}".` });
}

/** Approvals name groups in any letter case, so two may not differ by that alone. */
async function requireFreeName(tx: Queries, name: string, own = 0): Promise<void> {
  await tx.$executeRaw`LOCK TABLE groups IN SHARE ROW EXCLUSIVE MODE`;
  const taken = await tx.$executeRaw`SELECT FROM groups WHERE lower(name) = lower(${name}) AND id <> ${own}`;
  if (taken === 0) return;
  throw new Refusal('conflict', {
    code: 'group_exists',
    message: `There is already a group "${name}", in some letter case.`,
  });
}

async function fill(tx: Queries, id: number, { emails, roles, ...own }: GroupFields): Promise<GroupView> {
  const members = [];
  for (const email of new Set(emails)) members.push({ userId: (await findUser(tx, email, 'invalid')).id });
  const grants = new Map<number, SpaceRole>();
  for (const { space, role } of roles ?? []) grants.set((await findSpace(tx, space)).id, role);
  return tx.group.update({
    where: { id },
    data: {
      ...own,
      memberships: emails && { deleteMany: {}, createMany: { data: members } },
      grants: roles && {
        deleteMany: {},
        createMany: { data: [...grants].map(([spaceId, role]) => ({ spaceId, role })) },
      },
    },
    include: SHOWN,
  });
}
