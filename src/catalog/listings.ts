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

interface BlueprintFilter {
  publishedOnly?: boolean;
  repository?: string;
  /** Part of the name, in any letter case. */
  search?: string;
}

export async function listBlueprints(
  catalog: Catalog,
  space: SpaceRef,
  { publishedOnly, repository, search = '' }: BlueprintFilter = {},
): Promise<BlueprintListing[]> {
  await listAfterSyncs(catalog, space, repository);
  const stored = await catalog.db.prisma.$transaction(
    (queries) =>
      queries.blueprint.findMany({
        where: {
          repository: { spaceId: space.id, name: repository },
          ...(publishedOnly && { published: true }),
        },
        omit: { content: true },
        include: { repository: true },
        orderBy: [{ name: 'asc' }, { repositoryId: 'asc' }, { path: 'asc' }],
      }),
    ONE_SNAPSHOT,
  );
  return stored.filter(({ name }) => name.toLowerCase().includes(search.toLowerCase())).map(listingOf);
}

/** What discovery found at the repository's last sync. */
export async function listAssets(
  catalog: Catalog,
  space: SpaceRef,
  repository: string,
): Promise<AssetListing[]> {
  const { id } = pickRepository(await listAfterSyncs(catalog, space, repository), space, repository);
  const stored = await catalog.db.prisma.blueprint.findMany({
    where: { repositoryId: id },
    select: { assetKind: true, path: true, name: true },
    orderBy: { path: 'asc' },
  });
  return stored.flatMap(({ assetKind: kind, path, name }) =>
    kind === null ? [] : [{ kind, path, blueprintName: name }],
  );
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
