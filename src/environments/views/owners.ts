import type { Queries } from '../../db/database.ts';
import type { User } from '../../db/generated/client.ts';

export type Owner = Pick<User, 'firstName' | 'lastName' | 'createdAt'>;

/** Gives the user behind an owner's address. A launch may name an owner who is no user. */
export async function findOwners(
  queries: Queries,
  environments: { ownerEmail: string }[],
): Promise<(email: string) => Owner | undefined> {
  const users = await queries.user.findMany({
    where: { email: { in: environments.map(({ ownerEmail }) => ownerEmail.toLowerCase()) } },
    select: { email: true, firstName: true, lastName: true, createdAt: true },
  });
  const byEmail = new Map(users.map((user) => [user.email, user]));
  return (email) => byEmail.get(email.toLowerCase());
}
