import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { findProgram } from '../grains/sdk/programs.ts';
import { Refusal } from '../problem.ts';
import { listFiles, readBlobs, type TreeFile } from './blueprint-files.ts';
import { runGitLoggedIn } from './git-login.ts';
import { askGit, GitFailure } from './git.ts';
import type { Mirror } from './mirror.ts';
import { checkTotalSize } from './trees.ts';

const LARGEST_POINTER = 1024;
const POINTER =
  /^version https:\/\/git-lfs\.github\.com\/spec\/v1\r?\noid sha256:([\da-f]{64})\r?\nsize (\d+)\s*$/;

interface Pointer extends TreeFile {
  oid: string;
}

/** The commit's files under Git LFS, each with the blob of its content, which this brings into the mirror. */
export async function fetchLargeFiles(mirror: Mirror, commit: string): Promise<TreeFile[]> {
  const files = await listFiles(mirror, commit);
  const pointers = await findPointers(mirror, files);
  const [first] = pointers;
  if (!first) return [];
  checkTotalSize(mirror, commit, pointers);
  if (!findProgram('git-lfs', process.env.PATH ?? '')) {
    throw new Refusal('invalid', {
      code: 'git_lfs_missing',
      message: `Repository "${mirror.store}" keeps ${first.path} in Git LFS, and the server has no git-lfs.`,
      hint: 'Install it on the server, for example with "apt install git-lfs".',
    });
  }

  const { gitDir } = mirror;
  try {
    const settings = [`remote.origin.url=${urlOf(mirror)}`, ...(await ownServer(mirror, files))];
    await runGitLoggedIn(mirror, [
      ...settings.flatMap((each) => ['-c', each]),
      'lfs',
      'fetch',
      'origin',
      commit,
    ]);
    const input = pointers
      .map(({ oid }) => `lfs/objects/${oid.slice(0, 2)}/${oid.slice(2, 4)}/${oid}\n`)
      .join('');
    const ids = (
      await askGit(['hash-object', '-w', '--no-filters', '--stdin-paths'], { gitDir, cwd: gitDir, input })
    ).split('\n');
    return pointers.map((pointer, index) => ({ ...pointer, blobId: ids[index] ?? '' }));
  } catch (error) {
    if (!(error instanceof GitFailure)) throw error;
    throw new GitFailure(error.kind, `its Git LFS files, such as ${first.path}: ${error.message}`);
  } finally {
    await rm(join(gitDir, 'lfs'), { recursive: true, force: true });
  }
}

async function findPointers(mirror: Mirror, files: TreeFile[]): Promise<Pointer[]> {
  const read = (wanted: TreeFile[]): Promise<Map<string, Uint8Array>> =>
    readBlobs(mirror, new Set(wanted.map(({ blobId }) => blobId)));
  const attributes = await read(files.filter(({ path }) => /(^|\/)\.gitattributes$/.test(path)));
  if (![...attributes.values()].some((content) => Buffer.from(content).includes('filter=lfs'))) return [];
  const small = files.filter(({ size }) => size <= LARGEST_POINTER);
  const contents = await read(small);
  return small.flatMap((file) => {
    const [, oid, size] = POINTER.exec(Buffer.from(contents.get(file.blobId) ?? []).toString()) ?? [];
    return oid === undefined ? [] : [{ ...file, oid, size: Number(size) }];
  });
}

function urlOf({ remote: { url } }: Mirror): string {
  return url.startsWith('/') ? `file://${url}` : url;
}

/** The HTTP server that the commit's .lfsconfig names, as a setting. */
async function ownServer({ gitDir }: Mirror, files: TreeFile[]): Promise<string[]> {
  const file = files.find(({ path }) => path === '.lfsconfig');
  if (!file) return [];
  const url = await askGit(['config', '--no-includes', `--blob=${file.blobId}`, '--default=', 'lfs.url'], {
    gitDir,
  });
  return /^https?:\/\//.test(url) ? [`lfs.url=${url}`] : [];
}
