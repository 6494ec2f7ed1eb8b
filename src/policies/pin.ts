import { posix } from 'node:path';
import { decodeText } from '../blueprint/decode.ts';
import { didYouMean } from '../blueprint/suggest.ts';
import { listFiles, readBlobs, SYMBOLIC_LINK, type TreeFile } from '../catalog/blueprint-files.ts';
import type { Catalog } from '../catalog/catalog.ts';
import { fetchRevision } from '../catalog/fetch.ts';
import { withMirror } from '../catalog/mirror.ts';
import type { RegoPolicy, Repository } from '../db/generated/client.ts';
import { Refusal } from '../problem.ts';
import { type Compiled, compilePolicy } from './compile.ts';

const MOST_KIB = 256;

export type PinnedFile = Compiled &
  Pick<RegoPolicy, 'repositoryId' | 'repositoryName' | 'path' | 'commit' | 'pinnedAt'>;

/** Reads and compiles a file. Without a commit, it takes the one that the repository's branch has now. */
export async function pinFile(
  catalog: Catalog,
  repository: Repository,
  wanted: { path: string; commit?: string },
): Promise<PinnedFile> {
  const { id: repositoryId, name: repositoryName, branch } = repository;
  const path = posix.resolve('/', wanted.path).slice(1);
  const head = branch === null ? undefined : ({ type: 'branch', name: branch } as const);
  const ref = wanted.commit === undefined ? head : ({ type: 'commit', name: wanted.commit } as const);
  const { commit, content } = await withMirror(catalog, repository, async (mirror) => {
    const { commit } = await fetchRevision(mirror, ref);
    const { blobId } = pickFile(
      await listFiles(mirror, commit),
      path,
      `"${repositoryName}" at ${commit.slice(0, 7)}`,
    );
    return { commit, content: (await readBlobs(mirror, new Set([blobId]))).get(blobId) ?? '' };
  });
  const compiled = await compilePolicy(path, decodeText(content));
  return { ...compiled, repositoryId, repositoryName, path, commit, pinnedAt: new Date() };
}

function pickFile(files: TreeFile[], path: string, where: string): TreeFile {
  const file = files.find((each) => each.path === path);
  if (!file) {
    const others = files.map((each) => each.path).filter((other) => other.endsWith('.rego'));
    throw new Refusal('invalid', {
      ...{ code: 'file_not_found', path: 'path', message: `The repository ${where} has no file "${path}".` },
      hint:
        didYouMean(path, others) ??
        'Push the file, or correct the path. It starts at the root of the repository.',
    });
  }
  if (file.mode === SYMBOLIC_LINK) {
    const message = `"${path}" is a symbolic link.`;
    throw new Refusal('invalid', {
      code: 'policy_is_link',
      path: 'path',
      message,
      hint: 'Name the file that it points to.',
    });
  }
  if (file.size <= MOST_KIB * 1024) return file;
  throw new Refusal('invalid', {
    ...{ code: 'policy_too_large', path: 'path', hint: `Move its lists into the policy's "data".` },
    message: `"${path}" is larger than the ${String(MOST_KIB)} KiB that a policy may have.`,
  });
}
