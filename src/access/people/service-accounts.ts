import type { Queries } from '../../db/database.ts';
import type { Space, SpaceRole } from '../../db/generated/client.ts';
import { fetchPage, type Paged, type Paging, searching } from '../../db/paging.ts';
import { Refusal } from '../../problem.ts';
import { deleteUser, isServiceAddress, SERVICE_DOMAIN } from './users.ts';

// A service account is a user that belongs to one space, so it can be whatever an address can: an owner, an actor, a registrar.

export interface ServiceAccount {
  id: number;
  name: string;
  email: string;
  role: SpaceRole;
  createdAt: Date;
}

const SHOWN = { id: true, email: true, createdAt: true, grants: { select: { role: true } } } as const;

export function listServiceAccounts(
  queries: Queries,
  spaceId: number,
  paging: Paging,
): Promise<Paged<ServiceAccount>> {
  const where = { spaceId, ...searching(paging.search, 'email') };
  return fetchPage(
    paging,
    async (range) =>
      (await queries.user.findMany({ where, select: SHOWN, orderBy: { email: 'asc' }, ...range })).map(
        viewOf,
      ),
    () => queries.user.count({ where }),
  );
}

export async function findServiceAccount(
  queries: Queries,
  spaceId: number,
  name: string,
): Promise<ServiceAccount> {
  const found = await findNamed(queries, spaceId, name);
  if (found) return found;
  throw new Refusal('not_found', {
    code: 'service_account_not_found',
    message: `The space has no service account "${name}".`,
    hint: 'Give its name, which is the part of its address before the "@".',
  });
}

/** Needs a transaction. The address stays as it is when the space is renamed, since environments and history hold it. */
export async function createServiceAccount(
  tx: Queries,
  space: Pick<Space, 'id' | 'name'>,
  { name, role }: Pick<ServiceAccount, 'name' | 'role'>,
): Promise<ServiceAccount> {
  const spaceId = space.id;
  if (!(await findNamed(tx, spaceId, name))) {
    const label = space.name
      .toLowerCase()
      .replace(/[^a-z\d]+/g, '-')
      .slice(0, 63);
    // A space that once had this name may hold the plain address.
    for (const host of [label, `${label}.${String(spaceId)}`]) {
      const [user] = await tx.user.createManyAndReturn({
        data: { email: `${name}@${host}${SERVICE_DOMAIN}`, spaceId },
        skipDuplicates: true,
      });
      if (user)
        return viewOf({
          ...user,
          grants: [await tx.grant.create({ data: { userId: user.id, spaceId, role } })],
        });
      if (await findNamed(tx, spaceId, name)) break;
    }
  }
  throw new Refusal('conflict', {
    code: 'service_account_exists',
    message: `The space already has a service account "${name}".`,
    path: 'name',
  });
}

export async function setServiceAccountRole(
  queries: Queries,
  spaceId: number,
  { name, role }: Pick<ServiceAccount, 'name' | 'role'>,
): Promise<ServiceAccount> {
  const account = await findServiceAccount(queries, spaceId, name);
  await queries.grant.updateMany({ where: { userId: account.id, spaceId }, data: { role } });
  return { ...account, role };
}

/** Never forgotten, since a token can be revoked while what was asked through it still waits, or goes on asking. */
export async function recordTokenMaker(queries: Queries, email: string, maker: string): Promise<void> {
  await queries.$executeRaw`
    UPDATE users SET token_makers = token_makers || ${maker}::text
    WHERE email = ${email} AND NOT token_makers @> ARRAY[${maker}::text]`;
}

/** These users, and for each service account among them, the people who can have asked through it. */
export async function withTokenMakers(queries: Queries, emails: string[]): Promise<string[]> {
  if (!emails.some(isServiceAddress)) return emails;
  const users = await queries.user.findMany({
    where: { email: { in: emails } },
    select: { tokenMakers: true },
  });
  return [...new Set([...emails, ...users.flatMap(({ tokenMakers }) => tokenMakers)])];
}

export async function removeServiceAccount(queries: Queries, spaceId: number, name: string): Promise<void> {
  await deleteUser(queries, await findServiceAccount(queries, spaceId, name));
}

async function findNamed(
  queries: Queries,
  spaceId: number,
  name: string,
): Promise<ServiceAccount | undefined> {
  const all = await queries.user.findMany({ where: { spaceId }, select: SHOWN });
  return all.map(viewOf).find((account) => account.name === name);
}

function viewOf({
  id,
  email,
  createdAt,
  grants,
}: Omit<ServiceAccount, 'name' | 'role'> & { grants: { role: SpaceRole }[] }): ServiceAccount {
  return {
    id,
    email,
    createdAt,
    name: email.slice(0, email.indexOf('@')),
    role: grants[0]?.role ?? 'viewer',
  };
}
