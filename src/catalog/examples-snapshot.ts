import { rm } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Catalog } from './catalog.ts';
import { withGitDirectory } from './git-directory.ts';
import { askGit } from './git.ts';

const EXAMPLES_DIR = fileURLToPath(new URL('../../examples', import.meta.url));

/** Nothing of the machine or the moment goes into the commit, so servers of one version agree on its id. */
export const REPEATABLE = {
  HOME: '/dev/null',
  XDG_CONFIG_HOME: '/dev/null',
  GIT_CONFIG_NOSYSTEM: '1',
  GIT_AUTHOR_NAME: 'Grainyard',
  GIT_AUTHOR_EMAIL: 'grainyard@example.com',
  GIT_AUTHOR_DATE: '2000-01-01T00:00:00Z',
  GIT_COMMITTER_NAME: 'Grainyard',
  GIT_COMMITTER_EMAIL: 'grainyard@example.com',
  GIT_COMMITTER_DATE: '2000-01-01T00:00:00Z',
};

/** Commits the bundled examples, which once installed are plain files, to a repository beside the mirrors. */
export function snapshotExamples(catalog: Catalog): Promise<{ path: string; commit: string }> {
  const gitDir = resolve(catalog.mirrorsDir, '..', 'examples.git');
  const git = (...args: string[]): Promise<string> =>
    askGit(args, { gitDir, cwd: EXAMPLES_DIR, env: REPEATABLE });
  return withGitDirectory(gitDir, async () => {
    // The index trusts sizes and times, and npm gives every file of every version the same time.
    await rm(join(gitDir, 'index'), { force: true });
    await git('--work-tree=.', 'add', '--all');
    const commit = await git('commit-tree', '-m', 'The bundled examples', await git('write-tree'));
    await git('update-ref', 'refs/heads/main', commit);
    return { path: gitDir, commit };
  });
}
