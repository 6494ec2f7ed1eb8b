import { z } from 'zod';
import type { Database, Queries } from '../../db/database.ts';
import type { Prisma } from '../../db/generated/client.ts';
import { fetchPage, type Paged, type Paging, searching } from '../../db/paging.ts';
import { Refusal } from '../../problem.ts';
import { requireVersion, versionOf } from '../versions.ts';
import { ADMIN_EMAIL, type Caller } from './caller.ts';
import { hashPassword, isPassword } from './passwords.ts';

export const emailSchema = z
  .string()
  .max(200)
  .trim()
  .toLowerCase()
  .regex(/^[^\s@/,\p{C}]+@[^\s@/,\p{C}]+$/u, 'must be an email address');

/** Ends the address of every service account, and of no person. Nobody can own a domain under `.invalid`. */
export const SERVICE_DOMAIN = '.service.invalid';

export function isServiceAddress(email: string): boolean {
  return email.endsWith(SERVICE_DOMAIN);
}

export function refuseServiceAddress(email: string): void {
  if (!isServiceAddress(email)) return;
  throw new Refusal('invalid', {
    code: 'service_address',
    message: `"${email}" is the address of a service account, which is no person and has a role in its own space only.`,
    hint: "A space's admins manage those under its /service_accounts.",
  });
}

const SHOWN = {
  id: true,
  email: true,
  firstName: true,
  lastName: true,
  isAdmin: true,
  createdAt: true,
  passwordHash: true,
  identities: { select: { issuer: true } },
  memberships: { select: { group: { select: { name: true } } } },
} as const;

export type UserView = Prisma.UserGetPayload<{ select: typeof SHOWN }>;

export interface UserFields {
  firstName?: string | null;
  lastName?: string | null;
  isAdmin?: boolean;
  password?: string;
  recoveredUntil?: Date;
}

export async function createBuiltInAdmin(queries: Queries): Promise<void> {
  await queries.user.createMany({ data: { email: ADMIN_EMAIL, isAdmin: true }, skipDuplicates: true });
}

export function listUsers(queries: Queries, paging: Paging): Promise<Paged<UserView>> {
  const where = { spaceId: null, ...searching(paging.search, 'email', 'firstName', 'lastName') };
  return fetchPage(
    paging,
    (range) => queries.user.findMany({ where, select: SHOWN, orderBy: { email: 'asc' }, ...range }),
    () => queries.user.count({ where }),
  );
}

export function versionOfUser({ id, firstName, lastName, isAdmin, passwordHash }: UserView): string {
  return versionOf(id, firstName, lastName, isAdmin, passwordHash);
}

/** Finds a person. One that a route names is `not_found` when missing, and one that a body names is `invalid`. */
export async function findUser(
  queries: Queries,
  email: string,
  reason: 'not_found' | 'invalid' = 'not_found',
): Promise<UserView> {
  refuseServiceAddress(email);
  const user = await queries.user.findUnique({ where: { email }, select: SHOWN });
  if (user) return user;
  throw new Refusal(reason, {
    code: 'user_not_found',
    message: `There is no user "${email}".`,
    hint: 'An account admin adds users with POST /api/accounts/users.',
  });
}

export async function isUser(queries: Queries, email: string): Promise<boolean> {
  return (await queries.user.count({ where: { email } })) > 0;
}

export async function createUser(queries: Queries, email: string, fields: UserFields): Promise<UserView> {
  refuseServiceAddress(email);
  const { count } = await queries.user.createMany({
    data: { email, ...(await columnsOf(fields)) },
    skipDuplicates: true,
  });
  if (count > 0) return findUser(queries, email);
  throw new Refusal('conflict', {
    code: 'user_exists',
    message: `There is already a user "${email}".`,
    hint: 'Edit that user instead.',
    path: 'email',
  });
}

/** A new password ends the user's logins, except the one whose token is `kept`. */
export async function editUser(
  db: Database,
  email: string,
  fields: UserFields,
  { kept, version }: { kept?: string; version?: string } = {},
): Promise<UserView> {
  if (fields.isAdmin === false) refuseBuiltIn(email);
  const logins = { deleteMany: { spaceId: null, id: { not: kept } } };
  const data = { ...(await columnsOf(fields)), tokens: fields.password === undefined ? undefined : logins };
  return db.prisma.$transaction(async (tx) => {
    await tx.$executeRaw`SELECT FROM users WHERE email = ${email} FOR NO KEY UPDATE`;
    const user = await findUser(tx, email);
    requireVersion(`The user "${email}"`, versionOfUser(user), version);
    return tx.user.update({ where: { id: user.id }, data, select: SHOWN });
  });
}

export async function changeOwnPassword(
  db: Database,
  { email, token }: Caller,
  current: string,
  password: string,
): Promise<void> {
  const user = await db.prisma.user.findUnique({ where: { email }, select: { passwordHash: true } });
  if (!(await isPassword(current, user?.passwordHash))) {
    throw new Refusal('invalid', {
      code: 'wrong_password',
      message: 'The current password is wrong.',
      path: 'current_password',
    });
  }
  await editUser(db, email, { password }, { kept: token?.id });
}

export async function removeUser(queries: Queries, email: string): Promise<void> {
  refuseBuiltIn(email);
  await deleteUser(queries, await findUser(queries, email));
}

/** Their tokens go with them. Their environments stay, and give a later user with that address no rights. */
export async function deleteUser(
  queries: Queries,
  { id, email }: Pick<UserView, 'id' | 'email'>,
): Promise<void> {
  await queries.$executeRaw`
    WITH removed AS (DELETE FROM users WHERE id = ${id})
    UPDATE environments
    SET participants = array_remove(participants, ${email}), approver_users = array_remove(approver_users, ${email}),
      viewers = array_remove(viewers, ${email})
    WHERE participants @> ARRAY[${email}] OR approver_users @> ARRAY[${email}] OR viewers @> ARRAY[${email}]`;
}

async function columnsOf({
  password,
  ...fields
}: UserFields): Promise<Omit<UserFields, 'password'> & { passwordHash?: string }> {
  return { ...fields, passwordHash: password === undefined ? undefined : await hashPassword(password) };
}

function refuseBuiltIn(email: string): void {
  if (email !== ADMIN_EMAIL) return;
  throw new Refusal('conflict', {
    code: 'built_in_user',
    message: `${ADMIN_EMAIL} stands for the admin token, and stays an account admin.`,
  });
}
