import type { Queries } from '../db/database.ts';
import { Refusal } from '../problem.ts';
import { listFiles, type TreeFile } from './blueprint-files.ts';
import { GitFailure, runGit } from './git.ts';
import { archiveHead } from './head-files.ts';
import type { Mirror } from './mirror.ts';

const MIB = 2 ** 20;
/** An archive travels to and from Postgres as one value, held whole in memory. */
const MAX_ARCHIVE_MIB = 64;
/** What every run unpacks. */
const MAX_FILES_MIB = 512;
/** Long enough for a launch to get from storing a tree to committing the pin that holds it. */
const KEEP_UNUSED_MS = 60 * 60 * 1000;

/** Makes sure that a commit's tree in the mirror is in the database, and gives its id there. */
export async function storeTree(
  queries: Queries,
  mirror: Mirror,
  tree: string,
  commit: string,
): Promise<string> {
  const id = `${tree}-${commit}`;
  // Spaces share trees. Listing fails unless the mirror has every file, so knowing an id is not enough to get one.
  const files = await listFiles(mirror, tree);
  if (!(await touchTree(queries, id))) {
    checkTotalSize(mirror, commit, files);
    const archive = Buffer.concat([
      await archiveHead(mirror, commit),
      await archiveTree(mirror, tree, files, commit),
    ]);
    await queries.$executeRaw`
      INSERT INTO trees (id, archive, used_at) VALUES (${id}, ${archive}, now())
      ON CONFLICT (id) DO UPDATE SET used_at = now()`;
  }
  return id;
}

export function checkTotalSize(mirror: Mirror, commit: string, files: TreeFile[]): void {
  if (files.reduce((total, { size }) => total + size, 0) > MAX_FILES_MIB * MIB)
    throw tooLarge(mirror, commit, files, `${String(MAX_FILES_MIB)} MiB`);
}

/** Keeps a tree from being removed for a while. False when it is not stored. */
export async function touchTree(queries: Queries, id: string): Promise<boolean> {
  return (await queries.$executeRaw`UPDATE trees SET used_at = now() WHERE id = ${id}`) > 0;
}

/** A .tar.gz with the repository's files at its root. */
export async function readTree(queries: Queries, treeId: string): Promise<Uint8Array> {
  const tree = await queries.tree.findUnique({ where: { id: treeId } });
  if (tree) return tree.archive;
  throw new Refusal('not_found', {
    code: 'tree_not_found',
    message: `No environment holds tree ${treeId} any more.`,
  });
}

export async function removeUnusedTrees(queries: Queries): Promise<void> {
  const unusedSince = new Date(Date.now() - KEEP_UNUSED_MS);
  await queries.tree.deleteMany({ where: { usedAt: { lt: unusedSince }, pins: { none: {} } } });
}

async function archiveTree(
  mirror: Mirror,
  id: string,
  files: TreeFile[],
  commit: string,
): Promise<Uint8Array> {
  try {
    return await runGit(['archive', '--format=tar.gz', id], {
      gitDir: mirror.gitDir,
      maxBytes: MAX_ARCHIVE_MIB * MIB,
    });
  } catch (error) {
    const overLimit = error instanceof GitFailure && error.kind === 'too_large';
    throw overLimit ? tooLarge(mirror, commit, files, `${String(MAX_ARCHIVE_MIB)} MiB compressed`) : error;
  }
}

function tooLarge({ store }: Mirror, commit: string, files: TreeFile[], limit: string): Refusal {
  const largest = files.reduce((one, other) => (other.size > one.size ? other : one));
  return new Refusal('invalid', {
    code: 'tree_too_large',
    message: `The files of repository "${store}" at commit ${commit} are over the limit of ${limit}.`,
    hint: `Keep large files elsewhere and have a grain download them. The largest is ${largest.path}.`,
  });
}
