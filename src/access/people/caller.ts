import type { Queries } from '../../db/database.ts';
import { Prisma, type Token } from '../../db/generated/client.ts';
import { SpaceRole, type Trigger } from '../../db/generated/enums.ts';

/** The user that the admin token stands for. */
export const ADMIN_EMAIL = 'admin@localhost';

/** Whoever sends a request, with what the token lets them be. */
export interface Caller {
  email: string;
  isAdmin: boolean;
  /** In lower case. */
  groups: string[];
  /** By the space's id: the highest of the user's own role and those of their groups. */
  roles: ReadonlyMap<number, SpaceRole>;
  /** The ids of the spaces where they are a Space Viewer. A Space Member who is one too still sees every environment. */
  viewerOf?: number[];
  limit?: TokenLimit;
  /** The token lacks what the identity provider gave, because the user has not signed in there lately. */
  hasLapsedClaims?: boolean;
  /** Absent for the admin token. */
  token?: { id: string; isForOneSpace: boolean };
  /** For a change that a triggered workflow's run asks for: that run's place in its chain of triggers. */
  chainDepth?: number;
}

/** A limited token reaches only the environments of its pipeline. */
export interface TokenLimit {
  /** A user's tokens that have the same one share their environments, which lets a token be replaced. */
  pipeline: string;
  /** Each as `REPOSITORY/NAME`. Empty for any blueprint. */
  blueprints: string[];
}

export const ADMIN: Caller = { email: ADMIN_EMAIL, isAdmin: true, groups: [], roles: new Map() };

/** As the API and Rego policies name them. */
export const SPACE_ROLE = {
  viewer: 'Space Viewer',
  member: 'Space Member',
  developer: 'Space Developer',
  space_admin: 'Space Admin',
} as const satisfies Record<SpaceRole, string>;

const RANKS: SpaceRole[] = Object.values(SpaceRole);

export function roleIn({ isAdmin, roles }: Caller, spaceId: number): SpaceRole | undefined {
  return isAdmin ? 'space_admin' : roles.get(spaceId);
}

export function hasRole(caller: Caller, spaceId: number, least: SpaceRole): boolean {
  const role = roleIn(caller, spaceId);
  return role !== undefined && RANKS.indexOf(role) >= RANKS.indexOf(least);
}

export function seesAllEnvironments(caller: Caller, spaceId: number): boolean {
  if (caller.limit) return false;
  return hasRole(caller, spaceId, 'developer') || caller.viewerOf?.includes(spaceId) === true;
}

interface Row {
  email: string;
  isAdmin: boolean;
  groups: string[];
  /** Lowest role first. */
  grants: [spaceId: number, role: SpaceRole][];
}

interface TokenRow extends Row, Pick<Token, 'id' | 'spaceId' | 'pipeline' | 'blueprints'> {
  hasLapsedClaims: boolean;
}

/** Selects a `Row` for a user `u`. Whatever other rows may say, a service account has no group and no other space. */
const rightsFrom = (counts: Prisma.Sql): Prisma.Sql => Prisma.sql`
  SELECT u.email, u.is_admin OR g.is_admin AS "isAdmin", g.names AS groups,
    (SELECT coalesce(json_agg(json_build_array(space_id, role) ORDER BY role), '[]')
     FROM grants WHERE (user_id = u.id OR group_id = ANY (g.ids)) AND space_id = coalesce(u.space_id, space_id)
       AND ${counts}) AS grants
  FROM (
    SELECT coalesce(bool_or(is_admin), false) AS is_admin, coalesce(array_agg(lower(name)), '{}') AS names, array_agg(id) AS ids
    FROM groups JOIN memberships ON group_id = id WHERE user_id = u.id AND u.space_id IS NULL AND ${counts}) g`;

const RIGHTS = rightsFrom(Prisma.sql`true`);

/**
 * The provider tells of a change only at a sign-in, and someone who has left never signs in again. So what it gave
 * counts for a token no longer than that sign-in lasts.
 */
const TOKEN_RIGHTS = rightsFrom(Prisma.sql`(NOT from_provider OR u.vouched_until > now())`);

/** Read afresh for each request, so that a revoked token or role stops working at once on every server. */
export async function findCaller(queries: Queries, tokenHash: string): Promise<Caller | undefined> {
  const [row] = await queries.$queryRaw<TokenRow[]>`
    SELECT t.id, t.space_id AS "spaceId", t.pipeline, t.blueprints, rights.*,
      coalesce(u.vouched_until <= now(), false) AND EXISTS (
        SELECT FROM grants WHERE user_id = u.id AND from_provider
        UNION ALL SELECT FROM memberships WHERE user_id = u.id AND from_provider) AS "hasLapsedClaims"
    FROM tokens t JOIN users u ON u.id = t.user_id, LATERAL (${TOKEN_RIGHTS}) rights
    WHERE t.hash = ${tokenHash} AND t.expires_at > now() AND (u.space_id IS NULL OR u.space_id = t.space_id)`;
  if (!row) return undefined;
  const { id, spaceId, pipeline, blueprints, hasLapsedClaims } = row;
  const caller = {
    ...callerOf(row, spaceId),
    hasLapsedClaims,
    token: { id, isForOneSpace: spaceId !== null },
  };
  if (pipeline === null) return caller;
  const roles = new Map(
    [...caller.roles].map(([space, role]) => [space, role === 'space_admin' ? 'developer' : role] as const),
  );
  return { ...caller, roles, limit: { pipeline, blueprints } };
}

/** A user with the role that they now have in one space, and no rights beyond it. */
export async function findCallerInSpace(
  queries: Queries,
  userId: number,
  spaceId: number,
): Promise<Caller | undefined> {
  const [row] = await queries.$queryRaw<Row[]>`
    SELECT rights.* FROM users u, LATERAL (${RIGHTS}) rights WHERE u.id = ${userId}`;
  return row && callerOf(row, spaceId);
}

/** For what is done in a user's name without a request. A user who was added after `since` is someone else. */
export async function findUserAsCaller(
  queries: Queries,
  email: string,
  since: Date,
): Promise<Caller | undefined> {
  if (email === ADMIN_EMAIL) return ADMIN;
  const [row] = await queries.$queryRaw<Row[]>`
    SELECT rights.* FROM users u, LATERAL (${RIGHTS}) rights WHERE u.email = ${email} AND u.created_at <= ${since}`;
  return row && callerOf(row, null);
}

/** For Rego policies: the role and groups that whoever asked has now, with the groups' names as they are written. */
export async function findAskerRights(
  queries: Queries,
  spaceId: number,
  { name: email, trigger }: { name: string; trigger: Trigger },
): Promise<{ role?: SpaceRole; groups: string[] }> {
  const [row] = await queries.$queryRaw<(Row & { names: string[] })[]>`
    SELECT rights.*, ARRAY(SELECT name FROM groups WHERE lower(name) = ANY (rights.groups) ORDER BY name) AS names
    FROM users u, LATERAL (${trigger === 'token' ? TOKEN_RIGHTS : RIGHTS}) rights WHERE u.email = lower(${email})`;
  return { role: row && roleIn(callerOf(row, null), spaceId), groups: row?.names ?? [] };
}

function callerOf({ email, isAdmin, groups, grants }: Row, spaceId: number | null): Caller {
  const viewerOf = grants.flatMap(([id, role]) => (role === 'viewer' && id === (spaceId ?? id) ? id : []));
  const user = { email, isAdmin, groups, viewerOf, roles: new Map(grants) };
  if (spaceId === null) return user;
  const role = roleIn(user, spaceId);
  return { ...user, isAdmin: false, roles: new Map(role ? [[spaceId, role]] : []) };
}
