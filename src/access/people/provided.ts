import type { Queries } from '../../db/database.ts';
import type { SpaceRole } from '../../db/generated/enums.ts';

/** Replaces the groups and roles that a user has from the identity provider. Those that an admin gave stay. */
export async function applyClaims(
  tx: Queries,
  userId: number,
  { groups, roles }: { groups: string[]; roles: ReadonlyMap<string, SpaceRole> },
  vouchedUntil: Date,
): Promise<void> {
  await forgetClaims(tx, userId);
  await tx.user.updateMany({ where: { id: userId }, data: { vouchedUntil } });
  await tx.$executeRaw`
    INSERT INTO memberships (user_id, group_id, from_provider)
    SELECT ${userId}, id, true FROM groups WHERE idp_identifier = ANY (${groups}::text[])
    ON CONFLICT DO NOTHING`;
  await tx.$executeRaw`
    INSERT INTO grants (user_id, space_id, role, from_provider)
    SELECT ${userId}, id, role::space_role, true
    FROM spaces JOIN unnest(${[...roles.keys()]}::text[], ${[...roles.values()]}::text[]) AS claimed (name, role) USING (name)
    FOR KEY SHARE OF spaces`;
}

/** Takes back what the identity provider granted to one user, or to everyone. */
export async function forgetClaims(queries: Queries, userId?: number): Promise<void> {
  await queries.user.updateMany({
    where: { id: userId, vouchedUntil: { not: null } },
    data: { vouchedUntil: null },
  });
  await queries.membership.deleteMany({ where: { userId, fromProvider: true } });
  await queries.grant.deleteMany({ where: { userId, fromProvider: true } });
}
