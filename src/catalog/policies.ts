import { requireVersion, versionOf } from '../access/versions.ts';
import { secondsOf } from '../blueprint/duration.ts';
import type { Queries } from '../db/database.ts';
import type { Policy as Row } from '../db/generated/client.ts';
import { Refusal } from '../problem.ts';
import { type BlueprintRef, findStored } from './blueprints.ts';
import type { Catalog, SpaceRef } from './catalog.ts';

export type Policy = Omit<Row, 'repositoryId' | 'blueprintName'>;

const LONGEST_SECONDS = secondsOf('P1000Y');

const NO_POLICY: Policy = {
  maxDuration: null,
  defaultDuration: null,
  defaultExtend: null,
  maxActive: null,
  alwaysOn: false,
  forbidsSelfApproval: false,
  allowsScheduling: false,
};

/** An inline blueprint has no repository, and so no policy. */
export async function loadPolicy(
  queries: Queries,
  spaceId: number,
  { name, repository }: BlueprintRef,
): Promise<Policy> {
  if (repository === undefined) return NO_POLICY;
  const row = await queries.policy.findFirst({
    where: { blueprintName: name, repository: { spaceId, name: repository } },
  });
  return row ?? NO_POLICY;
}

/** Gives the policy of any of a space's blueprints. */
export async function loadPolicies(
  queries: Queries,
  spaceId: number,
): Promise<(repository: string, blueprint: string) => Policy> {
  const rows = await queries.policy.findMany({
    where: { repository: { spaceId } },
    include: { repository: { select: { name: true } } },
  });
  return (repository, blueprint) =>
    rows.find((row) => row.repository.name === repository && row.blueprintName === blueprint) ?? NO_POLICY;
}

/** Torque's clients do not know `forbidsSelfApproval`, so leaving it out must not turn it off. */
export type NewPolicy = Omit<Policy, 'forbidsSelfApproval'> & Partial<Policy>;

/** Replaces the policy. Durations mean nothing for what is always on, and are dropped. */
export async function setPolicy(
  catalog: Catalog,
  space: SpaceRef,
  ref: BlueprintRef,
  given: NewPolicy,
  version?: string,
): Promise<Policy> {
  const policy = given.alwaysOn
    ? { ...given, maxDuration: null, defaultDuration: null, defaultExtend: null }
    : given;
  checkDurations(policy);
  const { repositoryId, name: blueprintName } = await findStored(catalog, space, ref);
  const key = { repositoryId, blueprintName };
  return catalog.db.prisma.$transaction(async (tx) => {
    // A blueprint that has no policy yet has no row to lock.
    await tx.$executeRaw`SELECT FROM repositories WHERE id = ${repositoryId} FOR NO KEY UPDATE`;
    const where = { repositoryId_blueprintName: key };
    const current = (await tx.policy.findUnique({ where })) ?? NO_POLICY;
    requireVersion(`The policy of "${blueprintName}"`, versionOfPolicy(current), version);
    return tx.policy.upsert({ where, create: { ...key, ...policy }, update: policy });
  });
}

export function versionOfPolicy({
  maxDuration,
  defaultDuration,
  defaultExtend,
  maxActive,
  alwaysOn,
  forbidsSelfApproval,
  allowsScheduling,
}: Policy): string {
  return versionOf(
    maxDuration,
    defaultDuration,
    defaultExtend,
    maxActive,
    alwaysOn,
    forbidsSelfApproval,
    allowsScheduling,
  );
}

function checkDurations({ maxDuration, defaultDuration, defaultExtend }: NewPolicy): void {
  const refuse = (path: string, message: string, hint: string): Refusal =>
    new Refusal('invalid', { code: 'invalid_policy', path, message, hint });
  const fields = {
    max_duration: maxDuration,
    default_duration: defaultDuration,
    default_extend: defaultExtend,
  };
  for (const [path, duration] of Object.entries(fields)) {
    if (duration === null || (secondsOf(duration) > 0 && secondsOf(duration) <= LONGEST_SECONDS)) continue;
    throw refuse(path, `The duration ${duration} is zero, or over 1000 years.`, 'Leave it out to have none.');
  }
  if (maxDuration !== null && defaultDuration !== null && secondsOf(defaultDuration) > secondsOf(maxDuration))
    throw refuse(
      'default_duration',
      'default_duration is longer than max_duration.',
      'Shorten the one, or lengthen the other.',
    );
}

/** In a transaction, other launches of the blueprint then wait for its end. */
export async function lockPolicy(
  queries: Queries,
  spaceId: number,
  blueprint: { name: string; repository: string },
): Promise<void> {
  await queries.$executeRaw`
    SELECT FROM policies p JOIN repositories r ON r.id = p.repository_id
    WHERE r.space_id = ${spaceId} AND r.name = ${blueprint.repository} AND p.blueprint_name = ${blueprint.name}
    FOR UPDATE OF p`;
}
