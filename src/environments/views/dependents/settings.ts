import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import { readCredential } from '../../../access/credentials.ts';
import { keyOf, readParameter } from '../../../access/parameters.ts';
import { columnsOf, type Level, listSpaces } from '../../../access/spaces.ts';
import type { Mention } from '../../../blueprint/read.ts';
import type { Queries } from '../../../db/database.ts';
import type { BindingType, Prisma, Repository } from '../../../db/generated/client.ts';
import { escapeLike } from '../../../db/paging.ts';
import type { DatabaseContext } from '../../context.ts';
import { readOnce } from '../../planning/check.ts';
import { findUnusedBindings } from '../unused-bindings.ts';
import { type Dependent, type Dependents, environmentsWhere, listed, regoPoliciesWhere } from './groups.ts';

export async function dependentsOfSetting(
  context: DatabaseContext,
  type: BindingType,
  level: Level,
  given: string,
): Promise<Dependents[]> {
  const { prisma } = context.db;
  const name = type === 'parameter' ? keyOf(given) : given;
  const spaceIds = await spacesServed(context, type, level, given);
  const bound = await findBound(context, { type, name, level: columnsOf(level).level });
  const blueprints = await findMentioning(prisma, spaceIds, { type, name });
  // Only secrets are bound. A plain parameter is read again by the next update of an environment whose blueprint names it.
  const reading: Prisma.EnvironmentWhereInput = {
    ...{ endedAt: null, id: { notIn: bound } },
    OR:
      type === 'credential'
        ? []
        : blueprints.map(({ name: blueprintName, repositoryName, spaceName }) => ({
            blueprintName,
            repositoryName,
            space: { name: spaceName },
          })),
  };
  const repositories = await prisma.repository.findMany({
    where: { spaceId: { in: type === 'credential' ? spaceIds : [] }, credentialName: name },
    select: { name: true, space: { select: { name: true } } },
    orderBy: { name: 'asc' },
  });
  const logins = repositories.map(({ name, space }) => ({ name, spaceName: space.name }));
  const using = await prisma.space.findMany({
    where: {
      OR: [
        { environments: { some: { id: { in: bound } } } },
        { name: { in: [...blueprints, ...logins].flatMap(({ spaceName }) => spaceName ?? []) } },
      ],
    },
    select: { name: true },
    orderBy: { name: 'asc' },
  });
  return [
    {
      type: 'environment',
      effect: 'needs_force',
      ...(await environmentsWhere(prisma, { id: { in: bound } })),
    },
    { type: 'environment', effect: 'affected', ...(await environmentsWhere(prisma, reading)) },
    { type: 'repository', effect: 'affected', ...listed(logins) },
    { type: 'blueprint', effect: 'affected', ...listed(blueprints) },
    { type: 'space', effect: 'affected', ...listed(level === 'account' ? using : []) },
  ];
}

export async function dependentsOfRepository(
  queries: Queries,
  { id, name, spaceId }: Repository,
): Promise<Dependents[]> {
  const using = {
    spaceId,
    endedAt: null,
    OR: [{ repositoryName: name }, { revisions: { some: { pins: { some: { store: name } } } } }],
  };
  const published = await queries.blueprint.findMany({
    where: { repositoryId: id, published: true },
    select: { name: true },
    orderBy: { name: 'asc' },
  });
  const policies = await queries.policy.findMany({
    where: { repositoryId: id },
    orderBy: { blueprintName: 'asc' },
  });
  const naming = await findMentioning(queries, [spaceId], { type: 'repository', name });
  return [
    { type: 'environment', effect: 'affected', ...(await environmentsWhere(queries, using)) },
    await regoPoliciesWhere(queries, { repositoryId: id }),
    {
      type: 'blueprint',
      effect: 'affected',
      ...listed(naming.filter(({ repositoryName }) => repositoryName !== name)),
    },
    { type: 'publication', effect: 'removed', ...listed(published) },
    {
      type: 'policy',
      effect: 'removed',
      ...listed(policies.map(({ blueprintName }) => ({ name: blueprintName }))),
    },
  ];
}

/** The spaces in which the name means this setting. It refuses a setting that does not exist. */
async function spacesServed(
  { db: { prisma }, keyring }: DatabaseContext,
  type: BindingType,
  level: Level,
  name: string,
): Promise<number[]> {
  const setting = await (type === 'credential' ? readCredential : readParameter)(
    prisma,
    keyring,
    level,
    name,
  );
  if (level !== 'account') return [level.id];
  const namesakes = await (type === 'credential'
    ? prisma.credential.findMany({ where: { name }, select: { level: true } })
    : prisma.parameter.findMany({ where: { key: keyOf(name) }, select: { level: true } }));
  return (await listSpaces(prisma))
    .filter(
      (space) => !('allSpaces' in setting) || setting.allSpaces || setting.allowedSpaces.includes(space.name),
    )
    .map(({ id }) => id)
    .filter((id) => !namesakes.some((namesake) => namesake.level === id));
}

/** The ids of the live environments that would refuse the setting's removal. */
async function findBound(
  { db: { prisma }, keyring }: DatabaseContext,
  binding: { type: BindingType; name: string; level: number },
): Promise<string[]> {
  const ids: string[] = [];
  for (const { environmentId } of await prisma.binding.findMany({
    where: { ...binding, environment: { endedAt: null } },
  }))
    if ((await findUnusedBindings(prisma, keyring, environmentId, binding)).length === 0)
      ids.push(environmentId);
  return ids;
}

/** The synced blueprints that name the thing. Postgres picks the files that have its text, so that few are parsed. */
async function findMentioning(
  queries: Queries,
  spaceIds: number[],
  { type, name }: Pick<Mention, 'type' | 'name'>,
): Promise<Dependent[]> {
  const pattern = `%${escapeLike(name).replace(/[^ -~]+/g, '%')}%`;
  const files = await queries.$queryRaw<(Dependent & { content: Uint8Array })[]>`
    SELECT b.name, content, r.name AS "repositoryName", s.name AS "spaceName"
    FROM blueprints b JOIN repositories r ON r.id = b.repository_id JOIN spaces s ON s.id = r.space_id
    WHERE s.id = ANY (${spaceIds}::int[]) AND encode(content, 'escape') ILIKE ${pattern}
    ORDER BY s.name, b.name, r.name`;
  const found: Dependent[] = [];
  for (const { content, ...file } of files) {
    const { mentions, blueprint } = readOnce(content);
    const names = mentions.filter((mention) => mention.type === type).map((mention) => mention.name);
    // A parameter that is read with a default is no mention.
    const all = type === 'parameter' ? [...names, ...(blueprint?.parameters ?? [])].map(keyOf) : names;
    if (all.includes(name)) found.push(file);
    await yieldToEventLoop();
  }
  return found;
}
