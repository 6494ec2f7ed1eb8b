import type { Database, Queries } from '../db/database.ts';
import { isDatabaseUnavailable } from '../db/errors.ts';
import type { Blueprint, Prisma, Repository } from '../db/generated/client.ts';
import { notify } from '../db/notifications.ts';
import { enqueue } from '../db/queue.ts';
import { stringifyStored } from '../json-text.ts';
import { Refusal } from '../problem.ts';
import { VERSION } from '../version.ts';
import { EXAMPLES_URL } from './address.ts';
import { type BlueprintFile, readBlueprintFiles } from './blueprint-files.ts';
import type { Catalog } from './catalog.ts';
import { findEnvironmentFiles, replaceEnvironmentFiles, wakeEnvironmentFiles } from './environment-files.ts';
import { branchesOf, defaultRef, fetchRevision, listRefs, PREFIXES } from './fetch.ts';
import { generateBlueprints } from './generate.ts';
import { type Heads, replaceHeads } from './heads.ts';
import { type Mirror, removeMirrorIfUnused, withMirror } from './mirror.ts';
import { parseSummary, type SummarisedFile, summariseFiles } from './summary.ts';

export const SYNC_TASK = 'sync_repository';

/** Prisma prepares a statement without yielding to the event loop. */
const ROWS_PER_INSERT = 100;

const syncsByDatabase = new WeakMap<Database, Map<string, Promise<void>>>();

/** The job's handler. Delivering it twice, or late, is harmless. */
export async function syncRepository(catalog: Catalog, id: string): Promise<void> {
  const repository = await catalog.db.prisma.repository.findUnique({ where: { id: Number(id) } });
  if (repository?.status !== 'syncing') return;
  const underWay = syncsUnderWay(catalog);
  const key = requestKey(repository);
  const syncing =
    underWay.get(key) ?? syncOrRecordFailure(catalog, repository).finally(() => underWay.delete(key));
  underWay.set(key, syncing);
  await syncing;
}

/** Enqueues again what is still `syncing`, in case its job was lost. A job that is only waiting is replaced. */
export async function resumeSyncs(catalog: Catalog): Promise<void> {
  const syncing = await catalog.db.prisma.repository.findMany({ where: { status: 'syncing' } });
  const unattended = syncing.filter((repository) => !syncsUnderWay(catalog).has(requestKey(repository)));
  await enqueueSyncs(catalog.db.prisma, unattended);
}

export async function enqueueSyncs(queries: Queries, repositories: Repository[]): Promise<void> {
  await enqueue(
    queries,
    repositories.map(({ id }) => ({ task: SYNC_TASK, id: String(id) })),
  );
}

function syncsUnderWay({ db }: Catalog): Map<string, Promise<void>> {
  const syncs = syncsByDatabase.get(db) ?? new Map<string, Promise<void>>();
  syncsByDatabase.set(db, syncs);
  return syncs;
}

function requestKey({ id, syncRequest }: Repository): string {
  return `${String(id)}:${String(syncRequest)}`;
}

async function syncOrRecordFailure(catalog: Catalog, repository: Repository): Promise<void> {
  try {
    if (
      repository.status === 'syncing' ||
      repository.scannedBy !== VERSION ||
      (await hasMoved(catalog, repository))
    )
      await sync(catalog, repository);
  } catch (error) {
    // That is no fault of the repository's, and the sweep starts the sync again.
    if (isDatabaseUnavailable(error)) throw error;
    await record(catalog, repository, { status: 'error', error: explain(error) });
    if (!(error instanceof Refusal)) throw error;
  } finally {
    // The repository may have been removed or moved while its mirror was being made.
    await removeMirrorIfUnused(catalog, repository);
  }
}

/** Most periodic syncs end here, having stored where the other branches are. */
async function hasMoved(catalog: Catalog, repository: Repository): Promise<boolean> {
  const seenAt = new Date();
  const { branch, commits } = await withMirror(
    catalog,
    repository,
    async (mirror) => {
      const refs = await listRefs(mirror);
      return {
        branch: repository.branch ?? defaultRef(mirror, refs).slice(PREFIXES.branch.length),
        commits: branchesOf(refs),
      };
    },
    'polling',
  );
  if (branch !== repository.syncedBranch || commits.get(branch) !== repository.syncedCommit) return true;
  await record(
    catalog,
    repository,
    { status: 'connected', error: null, syncedAt: new Date() },
    { commits, seenAt },
  );
  return false;
}

async function sync(catalog: Catalog, repository: Repository): Promise<void> {
  const ref = repository.branch === null ? undefined : { type: 'branch' as const, name: repository.branch };
  const { branch, commit, heads, files, environments } = await withMirror(
    catalog,
    repository,
    async (mirror) => {
      const seenAt = new Date();
      const refs = await listRefs(mirror);
      const revision = await fetchRevision(mirror, ref, refs);
      const commits = branchesOf(refs);
      // The branch may have moved between the listing and the fetch.
      if (revision.branch !== undefined) commits.set(revision.branch, revision.commit);
      const changed = revision.commit !== repository.syncedCommit || repository.scannedBy !== VERSION;
      const files = changed ? await scan(catalog, repository, mirror, revision.commit) : undefined;
      const environments = await findEnvironmentFiles(catalog, repository, mirror, revision.commit);
      return { ...revision, heads: { commits, seenAt }, files, environments };
    },
  );
  await record(
    catalog,
    repository,
    {
      status: 'connected',
      error: null,
      syncedBranch: branch ?? null,
      syncedCommit: commit,
      scannedBy: VERSION,
      syncedAt: new Date(),
    },
    heads,
    files && (await summariseFiles(files)),
    environments,
  );
}

async function scan(
  catalog: Catalog,
  repository: Repository,
  mirror: Mirror,
  commit: string,
): Promise<BlueprintFile[]> {
  const written = await readBlueprintFiles(mirror, commit);
  return [...written, ...(await generateBlueprints(catalog, repository, mirror, commit))];
}

/** Does nothing once the request has been answered or a newer one has been made, or another sync has finished. */
async function record(
  catalog: Catalog,
  repository: Repository,
  data: Prisma.RepositoryUpdateManyMutationInput,
  heads?: Heads,
  files?: SummarisedFile[],
  environments?: BlueprintFile[],
): Promise<void> {
  const { id, syncRequest, status, syncedAt, spaceId } = repository;
  await catalog.db.prisma.$transaction(async (queries) => {
    const { count } = await queries.repository.updateMany({
      where: { id, syncRequest, status, syncedAt },
      data,
    });
    if (count === 0) return;
    if (heads) await replaceHeads(queries, id, heads);
    if (files) await replaceBlueprints(queries, repository, files);
    if (environments) await replaceEnvironmentFiles(queries, repository, environments);
    if (heads) await wakeEnvironmentFiles(queries, spaceId);
    await notify(queries, `repositories:${String(spaceId)}`);
  });
}

async function replaceBlueprints(
  queries: Queries,
  repository: Repository,
  files: SummarisedFile[],
): Promise<void> {
  const where = { repositoryId: repository.id };
  const earlier = await queries.blueprint.findMany({ where, omit: { content: true } });
  const earlierByIdentity = new Map(earlier.map((blueprint) => [identityOf(blueprint), blueprint]));
  const now = new Date();
  await queries.blueprint.deleteMany({ where });
  for (let start = 0; start < files.length; start += ROWS_PER_INSERT) {
    const data = files
      .slice(start, start + ROWS_PER_INSERT)
      .map(({ name, path, assetKind = null, blobId, content, summary }) => {
        const before = earlierByIdentity.get(identityOf({ name, path, assetKind }));
        return {
          ...where,
          name,
          path,
          assetKind,
          content: new Uint8Array(content),
          summary: stringifyStored(summary),
          published: before?.published ?? (repository.url === EXAMPLES_URL && assetKind === null),
          workflowScope: summary.outline.workflow?.scope,
          enabledBy: before?.enabledBy,
          enabledAt: before?.enabledAt,
          enabledAsAdmin: before?.enabledAsAdmin,
          modifiedAt: before && parseSummary(before.summary).blobId === blobId ? before.modifiedAt : now,
        };
      });
    await queries.blueprint.createMany({ data });
  }
}

/** A written blueprint stays published when it moves to another folder, and a generated one when it is renamed. */
function identityOf({ name, path, assetKind }: Pick<Blueprint, 'name' | 'path' | 'assetKind'>): string {
  return assetKind === null ? name : `${assetKind}/${path}`;
}

function explain(error: unknown): string {
  if (!(error instanceof Refusal))
    return "The sync failed on a fault in the server. The server's log has the cause.";
  return error.problems.flatMap(({ message, hint }) => (hint ? [message, hint] : [message])).join(' ');
}

const POLLS_AT_ONCE = 4;

/** The ids of the repositories that are being polled. A host that hangs is not asked again meanwhile. */
const pollsUnderWay = new WeakMap<Catalog, Set<number>>();

/** Syncs a few repositories whose turn has come. None shows as `syncing`, so nothing waits for these syncs. */
export async function pollRepositories(catalog: Catalog, everySeconds: number): Promise<void> {
  const { prisma } = catalog.db;
  const underWay = pollsUnderWay.get(catalog) ?? new Set();
  pollsUnderWay.set(catalog, underWay);
  const due = await prisma.$queryRaw<{ id: number }[]>`
    UPDATE repositories SET polled_at = now() WHERE id IN (
      SELECT id FROM repositories
      WHERE status <> 'syncing' AND url <> ${EXAMPLES_URL} AND polled_at < now() - make_interval(secs => ${everySeconds})
        AND id <> ALL (${[...underWay]}::int[])
      ORDER BY polled_at LIMIT ${POLLS_AT_ONCE} FOR NO KEY UPDATE SKIP LOCKED)
    RETURNING id`;
  if (due.length === 0) return;
  const repositories = await prisma.repository.findMany({
    where: { id: { in: due.map(({ id }) => id) }, status: { not: 'syncing' } },
  });
  const syncs = repositories.map((repository) => {
    underWay.add(repository.id);
    return syncOrRecordFailure(catalog, repository).finally(() => underWay.delete(repository.id));
  });
  await Promise.allSettled(syncs);
  await Promise.all(syncs);
}
