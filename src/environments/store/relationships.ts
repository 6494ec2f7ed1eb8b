import { type Caller, hasRole, seesAllEnvironments, type TokenLimit } from '../../access/people/caller.ts';
import { parseBlueprintKey } from '../../access/people/limits.ts';
import type { Relationship } from '../../access/people/permissions.ts';
import { isServiceAddress } from '../../access/people/users.ts';
import { versionOf } from '../../access/versions.ts';
import { type Database, type Queries, queryAlone } from '../../db/database.ts';
import { type Approval, type Environment, Prisma, type Space } from '../../db/generated/client.ts';
import { isReview } from './approvals.ts';

/** An environment's space, and what the caller is to it. One query, since most requests start with it. */
export async function locateEnvironment(
  db: Database,
  id: string,
  caller: Caller,
): Promise<{ space: Space; relationship: Relationship } | undefined> {
  const { email, groups, limit } = caller;
  const statement = Prisma.sql`
    SELECT s.id, s.name, s.color, s.icon, s.fallback_agent AS "fallbackAgent", s.created_at AS "createdAt",
      CASE
        WHEN ${email} IN (lower(e.owner_email), e.initiator_email) AND ${email} = ANY (e.participants) THEN 'owner'
        WHEN ${email} = ANY (e.viewers) THEN 'viewer'
        WHEN e.all_space_members OR ${email} = ANY (e.participants) THEN 'collaborator'
        WHEN ${email} = ANY (e.approver_users) OR e.approver_groups && ${groups}::text[] THEN 'approver'
        WHEN e.is_workflow AND EXISTS (
          SELECT FROM workflow_runs w JOIN environments b ON b.id = w.bound_environment_id
          WHERE w.environment_id = e.id AND (b.all_space_members OR ${email} = ANY (b.participants || b.viewers))) THEN 'viewer'
        ELSE 'none'
      END AS relationship
    FROM environments e JOIN spaces s ON s.id = e.space_id WHERE e.id = ${id}`;
  const [row] = await queryAlone<Space & { relationship: Relationship }>(db, statement);
  if (!row) return undefined;
  const { relationship, ...space } = row;
  return {
    space,
    relationship: limit ? await relateToPipeline(db.prisma, id, launchedBy(email, limit)) : relationship,
  };
}

/** Whatever else its user is to an environment counts for nothing with a limited token. */
async function relateToPipeline(
  queries: Queries,
  id: string,
  own: Prisma.EnvironmentWhereInput,
): Promise<Relationship> {
  if ((await queries.environment.count({ where: { ...own, id } })) > 0) return 'owner';
  const isBound =
    (await queries.environment.count({ where: { id, workflowRun: { boundEnvironment: own } } })) > 0;
  return isBound ? 'viewer' : 'none';
}

function launchedBy(email: string, { pipeline, blueprints }: TokenLimit): Prisma.EnvironmentWhereInput {
  const allowed = blueprints
    .map(parseBlueprintKey)
    .map(({ name, repository }) => ({ blueprintName: name, repositoryName: repository }));
  return {
    pipeline,
    initiatorEmail: email,
    participants: { has: email },
    OR: allowed.length > 0 ? allowed : undefined,
  };
}

/** The same rule as a filter: the space's environments that the caller may see. */
export function visibleTo(caller: Caller, spaceId: number): Prisma.EnvironmentWhereInput {
  if (seesAllEnvironments(caller, spaceId)) return {};
  const { email, groups, limit } = caller;
  if (limit) return launchedBy(email, limit);
  return {
    OR: [
      { allSpaceMembers: true },
      { participants: { has: email } },
      // While every list is empty, Postgres guesses that `has` alone matches many rows, and scans the whole space.
      { approverUsers: { has: email }, NOT: { approverUsers: { equals: [] } } },
      { viewers: { has: email }, NOT: { viewers: { equals: [] } } },
      { approverGroups: { hasSome: groups } },
    ],
  };
}

/** The same for all spaces. */
export function visibleAnywhereTo(caller: Caller): Prisma.EnvironmentWhereInput {
  if (caller.isAdmin) return {};
  return { OR: [...caller.roles.keys()].map((spaceId) => ({ spaceId, ...visibleTo(caller, spaceId) })) };
}

/** Whether the environment's approvals name the caller, and not an earlier user with the same address. */
export async function isApprover(queries: Queries, id: string, { email }: Caller): Promise<boolean> {
  return (await queries.environment.count({ where: { id, approverUsers: { has: email } } })) > 0;
}

/**
 * An approval is for those whom it names. One that names nobody is for the space's admins, since a member's input
 * may have emptied its list. A plan, or the review of an update, is for the environment's owner or a developer.
 */
export function mayDecide(
  caller: Caller,
  { spaceId, relationship, isApprover }: { spaceId: number; relationship: Relationship; isApprover: boolean },
  approval: Pick<Approval, 'users' | 'groups' | 'runId' | 'grainKey' | 'askedBy'>,
): boolean {
  const { users, groups } = approval;
  if (isReview(approval)) return relationship === 'owner' || hasRole(caller, spaceId, 'developer');
  if (caller.limit) return false;
  if (users.length + groups.length === 0) return hasRole(caller, spaceId, 'space_admin');
  return (
    caller.isAdmin ||
    (isApprover && users.includes(caller.email)) ||
    groups.some((group) => caller.groups.includes(group))
  );
}

/** A service account is never the second person, since any of the space's admins can make a token for it. */
export function isBarred({ email }: Caller, { barredUsers }: Pick<Approval, 'barredUsers'>): boolean {
  return barredUsers.includes(email) || (barredUsers.length > 0 && isServiceAddress(email));
}

/** The same for a list that has the runs of workflows. */
export function runsVisibleTo(caller: Caller, spaceId: number): Prisma.EnvironmentWhereInput {
  if (seesAllEnvironments(caller, spaceId)) return {};
  const { email, limit } = caller;
  const boundEnvironment = limit
    ? launchedBy(email, limit)
    : { OR: [{ allSpaceMembers: true }, { participants: { has: email } }, { viewers: { has: email } }] };
  return { OR: [visibleTo(caller, spaceId), { workflowRun: { boundEnvironment } }] };
}

export function versionOfCollaborators(
  environment: Pick<Environment, 'collaborators' | 'viewers' | 'allSpaceMembers'>,
): string {
  return versionOf(environment.collaborators, environment.viewers, environment.allSpaceMembers);
}
