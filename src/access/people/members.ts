import type { Queries } from '../../db/database.ts';
import type { SpaceRole } from '../../db/generated/enums.ts';
import { type Paged, type Paging, slicePage } from '../../db/paging.ts';
import { Refusal } from '../../problem.ts';
import { findUser, refuseServiceAddress } from './users.ts';

export interface SpaceMember {
  email: string;
  role: SpaceRole;
  /** The group that gives the role, unless the user has it themselves. */
  group?: string;
  /** The role is in the identity provider's claims. */
  fromProvider?: boolean;
}

/** A user is listed once for each way in which they have a role. */
export async function listMembers(
  queries: Queries,
  spaceId: number,
  paging: Paging,
): Promise<Paged<SpaceMember>> {
  const user = { select: { email: true } };
  const grants = await queries.grant.findMany({
    where: { spaceId, OR: [{ userId: null }, { user: { spaceId: null } }] },
    orderBy: { id: 'asc' },
    select: {
      role: true,
      fromProvider: true,
      user,
      group: { select: { name: true, memberships: { select: { user } } } },
    },
  });
  const members = grants
    .flatMap(({ role, fromProvider, user: own, group }): SpaceMember[] =>
      own
        ? [{ ...own, role, fromProvider }]
        : (group?.memberships.map((member) => ({ ...member.user, role, group: group.name })) ?? []),
    )
    .sort((a, b) => a.email.localeCompare(b.email));
  return slicePage(members, paging, ({ email, group }) => [email, group]);
}

export async function grantRole(
  queries: Queries,
  spaceId: number,
  email: string,
  role: SpaceRole,
): Promise<void> {
  const { id: userId } = await findUser(queries, email, 'invalid');
  await queries.grant.upsert({
    where: { userId_spaceId_fromProvider: { userId, spaceId, fromProvider: false } },
    create: { userId, spaceId, role },
    update: { role },
  });
}

export async function removeMember(queries: Queries, spaceId: number, email: string): Promise<void> {
  refuseServiceAddress(email);
  const { count } = await queries.grant.deleteMany({
    where: { spaceId, user: { email }, fromProvider: false },
  });
  if (count > 0) return;
  throw new Refusal('not_found', {
    code: 'member_not_found',
    message: `"${email}" has no role of their own in this space.`,
    hint: 'A role that comes from a group is changed in that group, and one from claims at the identity provider.',
  });
}
