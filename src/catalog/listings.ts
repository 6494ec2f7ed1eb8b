import { fetchPage, type Paged, type Paging, searching } from '../db/paging.ts';
import { type BlueprintRef, findStored, homeOf, ONE_SNAPSHOT, type Stored } from './blueprints.ts';
import type { Catalog, SpaceRef } from './catalog.ts';
import { listAfterSyncs, pickRepository } from './repositories.ts';
import { type Findings, parseSummary } from './summary.ts';

export interface BlueprintListing extends Findings {
  name: string;
  path: string;
  /** For a generated blueprint, the grain kind of the asset at `path`. */
  assetKind?: string;
  repositoryName: string;
  repositoryUrl: string;
  branch?: string;
  commit: string;
  published: boolean;
  /** When a sync last found the file new or changed. */
  modifiedAt: Date;
}

export interface AssetListing {
  kind: string;
  path: string;
  blueprintName: string;
}

/** The search is of the name. */
interface BlueprintFilter extends Paging {
  publishedOnly?: boolean;
  repository?: string;
  /** The longest wait for syncs that are under way. */
  milliseconds?: number;
}

export async function listBlueprints(
  catalog: Catalog,
  space: SpaceRef,
  { publishedOnly, repository, milliseconds, ...paging }: BlueprintFilter = {},
): Promise<Paged<BlueprintListing>> {
  await listAfterSyncs(catalog, space, { only: repository, milliseconds });
  const where = {
    repository: { spaceId: space.id, name: repository },
    ...(publishedOnly && { published: true }),
    ...searching(paging.search, 'name'),
  };
  const { items, total } = await catalog.db.prisma.$transaction(
    (queries) =>
      fetchPage(
        paging,
        (range) =>
          queries.blueprint.findMany({
            ...{ where, ...range },
            omit: { content: true },
            include: { repository: true },
            orderBy: [{ name: 'asc' }, { repositoryId: 'asc' }, { path: 'asc' }],
          }),
        () => queries.blueprint.count({ where }),
      ),
    ONE_SNAPSHOT,
  );
  return { items: items.map(listingOf), total };
}

/** What discovery found at the repository's last sync. */
export async function listAssets(
  catalog: Catalog,
  space: SpaceRef,
  repository: string,
  paging: Paging,
): Promise<Paged<AssetListing>> {
  const { blueprint } = catalog.db.prisma;
  const repositories = await listAfterSyncs(catalog, space, { only: repository });
  const where = {
    repositoryId: pickRepository(repositories, space, repository).id,
    assetKind: { not: null },
    ...searching(paging.search, 'name', 'path'),
  };
  const select = { assetKind: true, path: true, name: true };
  const { items, total } = await fetchPage(
    paging,
    (range) => blueprint.findMany({ where, select, orderBy: { path: 'asc' }, ...range }),
    () => blueprint.count({ where }),
  );
  return {
    total,
    items: items.map(({ assetKind, path, name }) => ({ kind: assetKind ?? '', path, blueprintName: name })),
  };
}

export async function describeBlueprint(
  catalog: Catalog,
  space: SpaceRef,
  ref: BlueprintRef,
): Promise<BlueprintListing> {
  return listingOf(await findStored(catalog, space, ref));
}

export async function setPublished(
  catalog: Catalog,
  space: SpaceRef,
  ref: BlueprintRef,
  published: boolean,
): Promise<void> {
  const { repositoryId, name } = await findStored(catalog, space, ref);
  await catalog.db.prisma.$transaction(async (queries) => {
    // A sync replaces the rows while it holds this lock, and would otherwise undo the change.
    await queries.$executeRaw`SELECT 1 FROM repositories WHERE id = ${repositoryId} FOR SHARE`;
    await queries.blueprint.updateMany({ where: { repositoryId, name }, data: { published } });
  });
}

function listingOf({
  name,
  path,
  assetKind,
  published,
  modifiedAt,
  summary,
  repository,
}: Omit<Stored, 'content'>): BlueprintListing {
  const { outline, errors, warnings } = parseSummary(summary);
  const { store, branch, commit } = homeOf(repository);
  const source = { repositoryName: store, repositoryUrl: repository.url, branch, commit };
  const findings = { outline, errors, warnings };
  return { name, path, assetKind: assetKind ?? undefined, ...source, published, modifiedAt, ...findings };
}
