import { createHash } from 'node:crypto';
import { resolve } from 'node:path';
import { Refusal } from '../problem.ts';
import { EXAMPLES_URL } from './address.ts';
import type { Catalog } from './catalog.ts';
import { snapshotExamples } from './examples-snapshot.ts';
import { removeGitDirectory, withGitDirectory } from './git-directory.ts';
import { GitFailure } from './git.ts';

/** A local, bare copy of as much of a repository as has been asked for. */
export interface Mirror {
  gitDir: string;
  /** What git fetches from. */
  remote: string;
  /** The repository's name, for messages. */
  store: string;
}

/** Runs `work` alone on the mirror of a repository, and turns git's failure into a `Refusal`. */
export async function withMirror<T>(
  catalog: Catalog,
  { name, url }: { name: string; url: string },
  work: (mirror: Mirror) => Promise<T>,
): Promise<T> {
  const gitDir = mirrorPath(catalog, url);
  try {
    const remote = url === EXAMPLES_URL ? (await snapshotExamples(catalog)).path : url;
    return await withGitDirectory(gitDir, () => work({ gitDir, remote, store: name }));
  } catch (error) {
    if (!(error instanceof GitFailure)) throw error;
    throw new Refusal('invalid', {
      code: 'repository_unreadable',
      message: `Repository "${name}" could not be read: ${error.message}.`,
      hint: hintFor(error),
    });
  }
}

export async function removeMirrorIfUnused(catalog: Catalog, url: string): Promise<void> {
  const users = await catalog.db.prisma.repository.count({ where: { url } });
  if (users === 0) await removeGitDirectory(mirrorPath(catalog, url));
}

function mirrorPath(catalog: Catalog, url: string): string {
  return resolve(catalog.mirrorsDir, `${createHash('sha256').update(url).digest('hex')}.git`);
}

function hintFor({ kind, message }: GitFailure): string {
  if (kind === 'missing') return 'Install git, and start the server with it on the PATH.';
  if (/could not read (Username|Password)|Authentication failed|Permission denied \(/.test(message)) {
    return "Check the URL. If the repository is private, give the server's user an SSH key or a git credential helper.";
  }
  return 'Check that the URL names a git repository that the server can reach.';
}
