import type { Queries } from '../db/database.ts';
import type { EnvironmentFile, Repository } from '../db/generated/client.ts';
import { enqueue } from '../db/queue.ts';
import { type BlueprintFile, readEnvironmentFolders } from './blueprint-files.ts';
import type { Catalog } from './catalog.ts';
import { textOf } from './commit-files.ts';
import type { Mirror } from './mirror.ts';

/** Its id is a space's. */
export const FILES_TASK = 'apply_environment_files';

export type FilePath = Pick<EnvironmentFile, 'repositoryName' | 'path'>;

/** What the API calls a file. A repository's name holds no slash. */
export function urlOf({ repositoryName, path }: FilePath): string {
  return `${repositoryName}/${path}`;
}

/** Ansible's variables and Helm's values often lie in `environments/` too. A file that is known stays one however broken it is. */
export async function findEnvironmentFiles(
  { db }: Catalog,
  { spaceId, name }: Repository,
  mirror: Mirror,
  commit: string,
): Promise<BlueprintFile[]> {
  const known = await db.prisma.environmentFile.findMany({
    where: { spaceId, repositoryName: name },
    select: { path: true },
  });
  const paths = new Set(known.map(({ path }) => path));
  const files = await readEnvironmentFolders(mirror, commit);
  return files.filter(
    ({ path, content }) =>
      paths.has(path) || /^["']?(spec_version|grains)["']? *:/m.test(textOf(content) ?? ''),
  );
}

export async function replaceEnvironmentFiles(
  tx: Queries,
  { id: repositoryId, spaceId, name: repositoryName, registersFiles }: Repository,
  files: BlueprintFile[],
): Promise<void> {
  const own = { spaceId, repositoryName };
  const version = { increment: 1 };
  await lockFiles(tx, spaceId);
  // A repository that was connected again may be another one, so its files wait for someone to enable them.
  await tx.environmentFile.updateMany({
    where: { ...own, repositoryId: null },
    data: { repositoryId, isEnabled: false, version },
  });
  const gone = { ...own, path: { notIn: files.map(({ path }) => path) } };
  await tx.environmentFile.deleteMany({ where: { ...gone, isEnabled: false, environmentId: null } });
  await tx.environmentFile.updateMany({
    where: { ...gone, content: { not: null } },
    data: { content: null, blobId: '', unread: null, version },
  });

  const earlier = await tx.environmentFile.findMany({ where: own, select: { path: true, blobId: true } });
  const blobIds = new Map(earlier.map(({ path, blobId }) => [path, blobId]));
  for (const { path, blobId, content, unread } of files) {
    if (blobIds.get(path) === blobId) continue;
    const columns = {
      blobId,
      content: new Uint8Array(content),
      unread: unread ? JSON.stringify(unread) : null,
    };
    await tx.environmentFile.upsert({
      where: { spaceId_repositoryName_path: { ...own, path } },
      create: { ...own, ...columns, repositoryId, path, isRegistered: registersFiles },
      update: { ...columns, errors: '[]', version },
      select: { id: true },
    });
  }
}

/** Any repository of the space may hold a file's sources, so each sync makes all its enabled files due. */
export async function wakeEnvironmentFiles(tx: Queries, spaceId: number): Promise<void> {
  await lockFiles(tx, spaceId);
  const { count } = await tx.environmentFile.updateMany({
    where: { spaceId, isEnabled: true },
    data: { requests: { increment: 1 } },
  });
  if (count > 0) await enqueue(tx, [{ task: FILES_TASK, id: String(spaceId) }]);
}

/** For a transaction that changes several of a space's files. Two of those could otherwise deadlock. */
export async function lockFiles(tx: Queries, spaceId: number): Promise<void> {
  await tx.$executeRaw`SELECT pg_advisory_xact_lock(hashtextextended('environment files', ${spaceId}))`;
}

export function listEnvironmentFilePaths(queries: Queries, spaceId: number): Promise<FilePath[]> {
  return queries.environmentFile.findMany({
    where: { spaceId },
    select: { repositoryName: true, path: true },
  });
}
