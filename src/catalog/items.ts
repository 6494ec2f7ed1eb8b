import type { Queries } from '../db/database.ts';
import type { CatalogItem as Row } from '../db/generated/client.ts';
import { type BlueprintRef, findStored } from './blueprints.ts';
import type { Catalog, SpaceRef } from './catalog.ts';
import { findIcon } from './icons.ts';
import { type CatalogLabel, findLabels } from './labels.ts';
import { type EffectiveTag, loadEffectiveTags } from './tag-values.ts';

type Settings = Pick<Row, 'displayName' | 'icon' | 'customIconKey' | 'inAssetLibrary'>;

/** What a space's admins have set for a blueprint, beside its file. */
export interface CatalogItem extends Partial<Settings> {
  labels: CatalogLabel[];
  tags: EffectiveTag[];
}

/** Gives the item of any of a space's blueprints. */
export async function loadItems(
  queries: Queries,
  spaceId: number,
): Promise<(blueprint: { name: string; repositoryName: string }) => CatalogItem> {
  const rows = await queries.catalogItem.findMany({
    where: { repository: { spaceId } },
    include: { repository: { select: { name: true } }, labels: { orderBy: { name: 'asc' } } },
  });
  const tagsOf = await loadEffectiveTags(queries, spaceId);
  return ({ name, repositoryName: repository }) => ({
    labels: [],
    ...rows.find((row) => row.repository.name === repository && row.blueprintName === name),
    tags: tagsOf({ name, repository }),
  });
}

/** `labels`, by their names, replace those that the blueprint has. */
export async function editItem(
  catalog: Catalog,
  space: SpaceRef,
  ref: BlueprintRef,
  { labels: names, ...settings }: Partial<Settings> & { labels?: string[] },
): Promise<void> {
  const { repositoryId, name: blueprintName } = await findStored(catalog, space, ref);
  const key = { repositoryId, blueprintName };
  await catalog.db.prisma.$transaction(async (tx) => {
    // A blueprint that has no item yet has no row to lock.
    await tx.$executeRaw`SELECT FROM repositories WHERE id = ${repositoryId} FOR NO KEY UPDATE`;
    if (settings.customIconKey) await findIcon(tx, space, settings.customIconKey);
    const labels = names && (await findLabels(tx, space, names)).map(({ id }) => ({ id }));
    await tx.catalogItem.upsert({
      where: { repositoryId_blueprintName: key },
      create: { ...key, ...settings, labels: { connect: labels } },
      update: { ...settings, labels: { set: labels } },
    });
  });
}
