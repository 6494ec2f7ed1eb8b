import { pinKey, type Source } from '../blueprint/source.ts';
import type { Repository } from '../db/generated/client.ts';
import { Refusal } from '../problem.ts';
import type { BlueprintOrigin } from './blueprints.ts';
import type { Catalog, SpaceRef } from './catalog.ts';
import { fetchLinked, fetchRevision, type Revision } from './fetch.ts';
import { noteHead } from './heads.ts';
import { withMirrorOf } from './mirror.ts';
import { type Remote, remoteOfRepository, remoteOfUrl } from './remotes.ts';
import {
  listAfterSyncs,
  listRepositories,
  pickRepository,
  requireSynced,
  syncTrouble,
} from './repositories.ts';
import { subtreesOf } from './submodules.ts';
import { storeTree, touchTree } from './trees.ts';

export interface PinnedOrigin {
  key: string;
  /** A repository's name, or a direct URL. */
  store: string;
  branch?: string;
  commit: string;
  /** For a source with `refAndPath`, its path in the repository. */
  path?: string;
  treeId: string;
}

export interface Pinning {
  home?: BlueprintOrigin;
  /** For a source that names another repository and no ref: ask that repository, and not its last sync. */
  fetchesNow?: boolean;
}

type Wanted = Omit<Source, 'path'>;
type StoredRevision = Omit<PinnedOrigin, 'key' | 'store'>;

/** A repository as one space sees it. */
interface SpaceRemote {
  spaceId: number;
  store: string;
  remote: Remote;
}

const MAX_REMEMBERED_TREES = 1000;
/** By space, URL and commit, so that knowing a commit's id gives no access to another repository's files. */
const rememberedTrees = new Map<string, string>();

/** Settles which commit an origin means, and makes sure that its files are in the database. */
export async function pinOrigin(
  catalog: Catalog,
  space: SpaceRef,
  origin: Wanted,
  { home, fetchesNow }: Pinning,
): Promise<PinnedOrigin> {
  const key = pinKey(origin);
  if (origin.url !== undefined) {
    const remote = await remoteOfUrl(catalog, space.id, origin.url, origin.token);
    const place = { spaceId: space.id, store: origin.url, remote };
    return { key, store: origin.url, ...(await storeRevision(catalog, place, origin)) };
  }
  const store = origin.store ?? home?.store;
  if (store === undefined) {
    throw new Refusal('invalid', {
      code: 'store_required',
      message: 'A source names no store, and an inline blueprint has no repository of its own.',
      hint: 'Add `store` with the name of a connected repository, or give a URL as `path`.',
    });
  }
  const isHome = store === home?.store;
  const repositories = await (isHome || origin.ref || fetchesNow
    ? listRepositories(catalog, space)
    : listAfterSyncs(catalog, space, { only: store }));
  const repository = pickRepository(repositories, space, store, 'invalid');
  const place = { spaceId: space.id, store, remote: await remoteOfRepository(catalog, repository) };
  if (origin.ref ?? (fetchesNow && !isHome)) {
    const askedAt = new Date();
    const followed =
      repository.branch === null ? undefined : ({ type: 'branch', name: repository.branch } as const);
    const revision = await storeRevision(catalog, place, { ...origin, ref: origin.ref ?? followed });
    await noteHead(catalog.db.prisma, repository.id, revision, askedAt);
    return { key, store, ...revision };
  }

  const { branch, commit } = isHome ? home : syncedRevision(repository);
  const { treeId } = await storeRevision(catalog, place, { ref: { type: 'commit', name: commit } });
  return { key, store, branch, commit, treeId };
}

function syncedRevision(repository: Repository): Revision {
  const { name, syncedBranch, syncedCommit } = repository;
  requireSynced(repository);
  if (syncedCommit !== null) return { branch: syncedBranch ?? undefined, commit: syncedCommit };
  throw new Refusal('invalid', {
    code: 'repository_not_synced',
    message: `Repository "${name}" has never been synced.`,
    hint: syncTrouble(repository),
  });
}

async function storeRevision(
  catalog: Catalog,
  place: SpaceRemote,
  { ref, refAndPath }: Wanted,
): Promise<StoredRevision> {
  const { prisma } = catalog.db;
  if (ref?.type === 'commit' && /^[\da-f]{40}$/.test(ref.name)) {
    const treeId = await recallTree(catalog, place, ref.name);
    if (treeId !== undefined && (await touchTree(prisma, treeId))) return { commit: ref.name, treeId };
  }
  return withMirrorOf(catalog, place, async (mirror) => {
    const revision = await (refAndPath === undefined
      ? fetchRevision(mirror, ref)
      : fetchLinked(mirror, refAndPath));
    const subtrees = await subtreesOf(mirror, revision.commit, (url, token) =>
      remoteOfUrl(catalog, place.spaceId, url, token),
    );
    const treeId = await storeTree(catalog.db, mirror, subtrees, revision.commit);
    if (rememberedTrees.size >= MAX_REMEMBERED_TREES) rememberedTrees.clear();
    rememberedTrees.set(memoryKey(place, revision.commit), treeId);
    return { ...revision, treeId };
  });
}

/** Another environment's pin answers after a restart or on another server, even while the remote is away. */
async function recallTree(catalog: Catalog, place: SpaceRemote, commit: string): Promise<string | undefined> {
  const remembered = rememberedTrees.get(memoryKey(place, commit));
  if (remembered !== undefined) return remembered;
  const pin = await catalog.db.prisma.pin.findFirst({
    where: {
      commit,
      store: place.store,
      treeId: { endsWith: `-${commit}` },
      owner: { environment: { spaceId: place.spaceId } },
    },
  });
  return pin?.treeId ?? undefined;
}

function memoryKey({ spaceId, remote }: SpaceRemote, commit: string): string {
  return `${String(spaceId)} ${commit} ${remote.url}`;
}
