import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { open, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { Header } from 'tar';
import type { Database, Queries } from '../db/database.ts';
import { Refusal } from '../problem.ts';
import { listFiles, type TreeFile } from './blueprint-files.ts';
import { readChunks, storeChunks } from './chunks.ts';
import { askGit, runGit } from './git.ts';
import { archiveHead } from './head-files.ts';
import type { Mirror } from './mirror.ts';

/** What every run unpacks. */
const MAX_FILES_MIB = 512;
const TAR_BLOCK = 512;
/** Long enough for a launch to get from storing a tree to committing the pin that holds it. */
const KEEP_UNUSED_MS = 60 * 60 * 1000;

/** An archive has its commit's time on every file. With one time for all, archives differ only where files do. */
const FIXED_COMMIT = Object.fromEntries(
  ['AUTHOR', 'COMMITTER'].flatMap((role) => [
    [`GIT_${role}_NAME`, 'Grainyard'],
    [`GIT_${role}_EMAIL`, ''],
    [`GIT_${role}_DATE`, '2000-01-01T00:00:00Z'],
  ]),
) as Record<string, string>;

/** A repository's files, or a submodule's. */
export interface Subtree {
  /** "" or a path that ends in a slash. */
  prefix: string;
  /** Git's id of the tree. */
  tree: string;
}

/** Makes sure that a commit's files in the mirror are in the database, and gives their id there. */
export async function storeTree(
  db: Database,
  mirror: Mirror,
  subtrees: Subtree[],
  commit: string,
): Promise<string> {
  const id = `${createHash('sha1').update(JSON.stringify(subtrees)).digest('hex')}-${commit}`;
  // Spaces share trees. Listing fails unless the mirror has every file, so knowing an id is not enough to get one.
  let files: TreeFile[] = [];
  for (const { prefix, tree } of subtrees)
    files = files.concat(
      (await listFiles(mirror, tree)).map((file) => ({ ...file, path: prefix + file.path })),
    );
  if (await touchTree(db.prisma, id)) return id;

  checkTotalSize(mirror, commit, files);
  const chunkIds = await storeChunks(db, archive(mirror, subtrees, commit));
  await db.prisma.$executeRaw`
    WITH tree AS (INSERT INTO trees (id) VALUES (${id}) ON CONFLICT DO NOTHING RETURNING id)
    INSERT INTO tree_chunks (tree_id, position, chunk_id)
    SELECT tree.id, position, chunk_id FROM tree, unnest(${chunkIds}::text[]) WITH ORDINALITY AS c (chunk_id, position)`;
  return id;
}

export function checkTotalSize({ store }: Mirror, commit: string, files: TreeFile[]): void {
  if (files.reduce((total, { size }) => total + size, 0) <= MAX_FILES_MIB * 2 ** 20) return;
  const largest = files.reduce((one, other) => (other.size > one.size ? other : one));
  throw new Refusal('invalid', {
    code: 'tree_too_large',
    message: `The files of repository "${store}" at commit ${commit} are over the limit of ${String(MAX_FILES_MIB)} MiB.`,
    hint: `Keep large files elsewhere and have a grain download them. The largest is ${largest.path}.`,
  });
}

/** Keeps a tree from being removed for a while. False when it is not stored. */
export async function touchTree(queries: Queries, id: string): Promise<boolean> {
  return (await queries.$executeRaw`UPDATE trees SET used_at = now() WHERE id = ${id}`) > 0;
}

/** A .tar.gz with the repository's files at its root. */
export async function* readTree(db: Database, treeId: string): AsyncGenerator<Uint8Array> {
  const chunks = await db.prisma.treeChunk.findMany({ where: { treeId }, orderBy: { position: 'asc' } });
  if (chunks.length === 0) {
    throw new Refusal('not_found', {
      code: 'tree_not_found',
      message: `No environment holds tree ${treeId} any more.`,
    });
  }
  yield* readChunks(
    db,
    chunks.map(({ chunkId }) => chunkId),
  );
}

export async function removeUnusedTrees(queries: Queries): Promise<void> {
  const usedAt = { lt: new Date(Date.now() - KEEP_UNUSED_MS) };
  await queries.tree.deleteMany({ where: { usedAt, pins: { none: {} } } });
  await queries.chunk.deleteMany({ where: { usedAt, trees: { none: {} } } });
}

/** Each repository is archived by itself, so that its .gitattributes hold for its own files alone, as in a clone. */
async function* archive(mirror: Mirror, subtrees: Subtree[], commit: string): AsyncGenerator<Uint8Array> {
  const { gitDir } = mirror;
  const file = join(gitDir, 'archive.tar');
  yield await archiveHead(mirror, commit);
  try {
    for (const [index, { prefix, tree }] of subtrees.entries()) {
      const fixed = await askGit(['commit-tree', '--no-gpg-sign', tree], { gitDir, env: FIXED_COMMIT });
      await runGit(['archive', '--format=tar', `--prefix=${prefix}`, `--output=${file}`, fixed], { gitDir });
      const length = index < subtrees.length - 1 ? await findEndMarker(file) : Infinity;
      yield* createReadStream(file, { end: length - 1, highWaterMark: 1024 * 1024 });
    }
  } finally {
    await rm(file, { force: true });
  }
}

/** Where a tar file's entries end. A reader stops at the empty blocks after them, so no further archive could follow. */
async function findEndMarker(file: string): Promise<number> {
  const handle = await open(file);
  const block = Buffer.alloc(TAR_BLOCK);
  try {
    for (let offset = 0; ;) {
      await handle.read(block, 0, TAR_BLOCK, offset);
      const { nullBlock, size = 0 } = new Header(block);
      if (nullBlock) return offset;
      offset += TAR_BLOCK * (1 + Math.ceil(size / TAR_BLOCK));
    }
  } finally {
    await handle.close();
  }
}
