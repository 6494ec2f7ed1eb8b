import { z } from 'zod';
import type { Queries } from '../../db/database.ts';
import type { Prisma } from '../../db/generated/client.ts';
import { Refusal } from '../../problem.ts';
import { ADMIN_EMAIL, type Caller } from './caller.ts';
import { hashPassword, isPassword } from './passwords.ts';

export const emailSchema = z
  .string()
  .max(200)
  .trim()
  .toLowerCase()
  .regex(/^[^\s@/,\p{C}]+@[^\s@/,\p{C}]+$/u, 'must be an email address');

const SHOWN = {
  id: true,
  email: true,
  firstName: true,
  lastName: true,
  isAdmin: true,
  createdAt: true,
  memberships: { select: { group: { select: { name: true } } } },
} as const;

export type UserView = Prisma.UserGetPayload<{ select: typeof SHOWN }>;

export interface UserFields {
  firstName?: string;
  lastName?: string;
  isAdmin?: boolean;
  password?: string;
}

export async function createBuiltInAdmin(queries: Queries): Promise<void> {
  await queries.user.createMany({ data: { email: ADMIN_EMAIL, isAdmin: true }, skipDuplicates: true });
}

export function listUsers(queries: Queries, page: { skip: number; take: number }): Promise<UserView[]> {
  return queries.user.findMany({ select: SHOWN, orderBy: { email: 'asc' }, ...page });
}

/** One that a route names is `not_found` when missing, and one that a body names is `invalid`. */
export async function findUser(
  queries: Queries,
  email: string,
  reason: 'not_found' | 'invalid' = 'not_found',
): Promise<UserView> {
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
  const { count } = await queries.user.createMany({
    data: { email, ...(await columnsOf(fields)) },
    skipDuplicates: true,
  });
  if (count > 0) return findUser(queries, email);
  throw new Refusal('conflict', {
    code: 'user_exists',
    message: `There is already a user "${email}".`,
    hint: 'Change them with PUT.',
  });
}

/** A new password ends the user's logins, except the one whose token is `kept`. */
export async function editUser(
  queries: Queries,
  email: string,
  fields: UserFields,
  kept?: string,
): Promise<UserView> {
  if (fields.isAdmin === false) refuseBuiltIn(email);
  const { id } = await findUser(queries, email);
  const logins = { deleteMany: { spaceId: null, id: { not: kept } } };
  return queries.user.update({
    where: { id },
    data: { ...(await columnsOf(fields)), tokens: fields.password === undefined ? undefined : logins },
    select: SHOWN,
  });
}

export async function changeOwnPassword(
  queries: Queries,
  { email, token }: Caller,
  current: string,
  password: string,
): Promise<void> {
  const user = await queries.user.findUnique({ where: { email }, select: { passwordHash: true } });
  if (!(await isPassword(current, user?.passwordHash))) {
    throw new Refusal('invalid', {
      code: 'wrong_password',
      message: 'The current password is wrong.',
      path: 'current_password',
    });
  }
  await editUser(queries, email, { password }, token?.id);
}

/** Their tokens go with them. Their environments stay, and give a later user with that address no rights. */
export async function removeUser(queries: Queries, email: string): Promise<void> {
  refuseBuiltIn(email);
  const { id } = await findUser(queries, email);
  await queries.$executeRaw`
    WITH removed AS (DELETE FROM users WHERE id = ${id})
    UPDATE environments
    SET participants = array_remove(participants, ${email}), approver_users = array_remove(approver_users, ${email})
    WHERE participants @> ARRAY[${email}] OR approver_users @> ARRAY[${email}]`;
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
