import type { Prisma } from '../db/generated/client.ts';
import { fetchPage, type Paged, type Paging, searching } from '../db/paging.ts';
import { type BlueprintRef, findStored, homeOf, ONE_SNAPSHOT, type Stored } from './blueprints.ts';
import type { Catalog, SpaceRef } from './catalog.ts';
import { listAfterSyncs, pickRepository } from './repositories.ts';
import { type Findings, parseSummary } from './summary.ts';
import { notAWorkflow, OF_TYPE, OFFERED } from './workflows.ts';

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
  /** Who enabled the workflow. */
  enabledBy: string | null;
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
  /** An enabled workflow counts as published. */
  publishedOnly?: boolean;
  inAssetLibrary?: boolean;
  type?: keyof typeof OF_TYPE;
  repository?: string;
  /** The longest wait for syncs that are under way. */
  milliseconds?: number;
}

export async function listBlueprints(
  catalog: Catalog,
  space: SpaceRef,
  { publishedOnly, inAssetLibrary, type, repository, milliseconds, ...paging }: BlueprintFilter = {},
): Promise<Paged<BlueprintListing>> {
  await listAfterSyncs(catalog, space, { only: repository, milliseconds });
  const where = {
    repository: { spaceId: space.id, name: repository },
    AND: [
      publishedOnly ? OFFERED : {},
      type ? OF_TYPE[type] : {},
      inAssetLibrary ? await whereInAssetLibrary(catalog, space) : {},
    ],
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

async function whereInAssetLibrary({ db }: Catalog, space: SpaceRef): Promise<Prisma.BlueprintWhereInput> {
  const items = await db.prisma.catalogItem.findMany({
    where: { repository: { spaceId: space.id }, inAssetLibrary: true },
  });
  const pairs = items.map(({ repositoryId, blueprintName: name }) => ({ repositoryId, name }));
  // Prisma drops an empty OR that is nested.
  return pairs.length > 0 ? { OR: pairs } : { id: { in: [] } };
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
  await updateStored(catalog, await findStored(catalog, space, ref), { published });
}

/** Enables a workflow in a user's name. Null disables it, even while its file cannot be read. */
export async function setEnabled(
  catalog: Catalog,
  space: SpaceRef,
  ref: BlueprintRef,
  enabler: { email: string; isAdmin: boolean } | null,
): Promise<void> {
  const stored = await findStored(catalog, space, ref);
  if (enabler && stored.workflowScope === null) throw notAWorkflow(stored.name);
  await updateStored(catalog, stored, {
    enabledBy: enabler?.email ?? null,
    enabledAt: enabler && new Date(),
    enabledAsAdmin: enabler?.isAdmin ?? false,
  });
}

async function updateStored(
  catalog: Catalog,
  { repositoryId, name }: Stored,
  data: Prisma.BlueprintUpdateManyMutationInput,
): Promise<void> {
  await catalog.db.prisma.$transaction(async (queries) => {
    // A sync replaces the rows while it holds this lock, and would otherwise undo the change.
    await queries.$executeRaw`SELECT 1 FROM repositories WHERE id = ${repositoryId} FOR SHARE`;
    await queries.blueprint.updateMany({ where: { repositoryId, name }, data });
  });
}

function listingOf({
  name,
  path,
  assetKind,
  published,
  enabledBy,
  modifiedAt,
  summary,
  repository,
}: Omit<Stored, 'content'>): BlueprintListing {
  const { outline, errors, warnings } = parseSummary(summary);
  const { store, branch, commit } = homeOf(repository);
  const source = { repositoryName: store, repositoryUrl: repository.url, branch, commit };
  const findings = { outline, errors, warnings };
  return {
    name,
    path,
    assetKind: assetKind ?? undefined,
    ...source,
    published,
    enabledBy,
    modifiedAt,
    ...findings,
  };
}
