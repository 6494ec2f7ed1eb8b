import type { Queries } from '../db/database.ts';
import { Refusal } from '../problem.ts';
import { type BlueprintRef, findStored } from './blueprints.ts';
import type { Catalog, SpaceRef } from './catalog.ts';
import { findTag, objectionTo, type TagDefinition } from './tags.ts';

/** A tag with the value that holds in a space, or for a blueprint. */
export interface EffectiveTag extends TagDefinition {
  /** Where that value was set. */
  origin: 'account' | 'space' | 'blueprint';
}

/**
 * Gives the tags of any of a space's blueprints, or with none named, those of the space. An override that its tag no
 * longer allows is passed over.
 */
export async function loadEffectiveTags(
  queries: Queries,
  spaceId: number,
): Promise<(blueprint?: BlueprintRef) => EffectiveTag[]> {
  const rows = await queries.tag.findMany({
    orderBy: { name: 'asc' },
    include: {
      inSpaces: { where: { spaceId } },
      inBlueprints: {
        where: { repository: { spaceId } },
        include: { repository: { select: { name: true } } },
      },
    },
  });
  return (blueprint) =>
    rows.map(({ inSpaces: [inSpace], inBlueprints, ...tag }) => {
      const own = inBlueprints.find(
        ({ repository, blueprintName }) =>
          repository.name === blueprint?.repository && blueprintName === blueprint.name,
      );
      if (own && !objectionTo(tag, 'blueprint', own.value))
        return { ...tag, value: own.value, origin: 'blueprint' };
      if (inSpace && !objectionTo(tag, 'space', inSpace.value))
        return { ...tag, value: inSpace.value, origin: 'space' };
      return { ...tag, origin: 'account' };
    });
}

/** Overrides a tag's value for a blueprint, or without one for the space. Null removes the override. */
export async function overrideTag(
  catalog: Catalog,
  space: SpaceRef,
  blueprint: BlueprintRef | undefined,
  { name, value }: { name: string; value: string | null },
): Promise<void> {
  const { prisma } = catalog.db;
  const tag = await findTag(prisma, name);
  const objection = value !== null && objectionTo(tag, blueprint ? 'blueprint' : 'space', value);
  if (objection) throw new Refusal('invalid', { ...objection, path: 'value' });
  if (blueprint) {
    const { repositoryId, name: blueprintName } = await findStored(catalog, space, blueprint);
    const key = { tagId: tag.id, repositoryId, blueprintName };
    const where = { tagId_repositoryId_blueprintName: key };
    if (value === null) await prisma.blueprintTag.deleteMany({ where: key });
    else await prisma.blueprintTag.upsert({ where, create: { ...key, value }, update: { value } });
  } else {
    const key = { tagId: tag.id, spaceId: space.id };
    const where = { tagId_spaceId: key };
    if (value === null) await prisma.spaceTag.deleteMany({ where: key });
    else await prisma.spaceTag.upsert({ where, create: { ...key, value }, update: { value } });
  }
}
