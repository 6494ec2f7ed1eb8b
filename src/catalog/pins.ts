import { type Origin, originKey } from '../blueprint/source.ts';
import type { Repository } from '../db/generated/client.ts';
import { Refusal } from '../problem.ts';
import type { Home } from './blueprints.ts';
import type { Catalog, SpaceRef } from './catalog.ts';
import { fetchRevision, type Revision } from './fetch.ts';
import { withMirror } from './mirror.ts';
import { listAfterSyncs, listRepositories, pickRepository, syncTrouble } from './repositories.ts';
import { storeTree, touchTree } from './trees.ts';

export { readTree, removeUnusedTrees } from './trees.ts';

export interface PinnedOrigin {
  key: string;
  store: string;
  branch?: string;
  commit: string;
  /** For a source with `refAndPath`, its path in the repository. */
  path?: string;
  treeId: string;
}

type Ref = NonNullable<Origin['ref']>;
type StoredRevision = Revision & { treeId: string };

const MAX_REMEMBERED_TREES = 1000;
/** By URL and commit, so that knowing a commit's id gives no access to another repository's files. */
const rememberedTrees = new Map<string, string>();

/** Settles which commit an origin means, and makes sure that its files are in the database. */
export async function pinOrigin(
  catalog: Catalog,
  space: SpaceRef,
  origin: Origin,
  home: Home | undefined,
): Promise<PinnedOrigin> {
  const key = originKey(origin);
  const store = origin.store ?? home?.store;
  if (store === undefined) {
    throw new Refusal('invalid', {
      code: 'store_required',
      message: 'A source names no store, and an inline blueprint has no repository of its own.',
      hint: 'Add `store` with the name of a connected repository.',
    });
  }
  const isHome = store === home?.store;
  const repositories = await (isHome || origin.ref
    ? listRepositories(catalog, space)
    : listAfterSyncs(catalog, space, store));
  const repository = pickRepository(repositories, space, store, 'invalid');
  if (origin.ref) return { key, store, ...(await storeRevision(catalog, repository, origin.ref)) };

  const { branch, commit } = isHome ? home : syncedRevision(repository);
  const { treeId } = await storeRevision(catalog, repository, { type: 'commit', name: commit });
  return { key, store, branch, commit, treeId };
}

function syncedRevision(repository: Repository): Revision {
  const { name, syncedBranch, syncedCommit } = repository;
  if (syncedCommit !== null) return { branch: syncedBranch ?? undefined, commit: syncedCommit };
  throw new Refusal('invalid', {
    code: 'repository_not_synced',
    message: `Repository "${name}" has never been synced.`,
    hint: syncTrouble(repository),
  });
}

async function storeRevision(catalog: Catalog, repository: Repository, ref: Ref): Promise<StoredRevision> {
  const { prisma } = catalog.db;
  if (ref.type === 'commit' && /^[\da-f]{40}$/.test(ref.name)) {
    const treeId = await recallTree(catalog, repository, ref.name);
    if (treeId !== undefined && (await touchTree(prisma, treeId))) return { commit: ref.name, treeId };
  }
  return withMirror(catalog, repository, async (mirror) => {
    const revision = await fetchRevision(mirror, ref);
    const treeId = await storeTree(prisma, mirror, revision.commit);
    if (rememberedTrees.size >= MAX_REMEMBERED_TREES) rememberedTrees.clear();
    rememberedTrees.set(`${revision.commit} ${repository.url}`, treeId);
    return { ...revision, treeId };
  });
}

/** Another environment's pin answers after a restart or on another server, even while the remote is away. */
async function recallTree(
  catalog: Catalog,
  repository: Repository,
  commit: string,
): Promise<string | undefined> {
  const remembered = rememberedTrees.get(`${commit} ${repository.url}`);
  if (remembered !== undefined) return remembered;
  const pin = await catalog.db.prisma.pin.findFirst({
    where: {
      commit,
      store: repository.name,
      treeId: { not: null },
      environment: { spaceId: repository.spaceId },
    },
  });
  return pin?.treeId ?? undefined;
}
