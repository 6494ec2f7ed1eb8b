import { lstatSync, type Stats } from 'node:fs';
import path from 'node:path';
import { askGit, GitFailure, runGit } from '../../catalog/git.ts';

export interface TreeFile {
  /** From the tree's root. */
  name: string;
  size: number;
}

/** The folder that a server would know as the repository: the one with `blueprints/`, or else git's, or the file's own. */
export async function findRoot(file: string): Promise<string> {
  const folder = path.dirname(file);
  const top = await findRepository(folder);
  const parts = path.relative(top ?? '/', folder).split(path.sep);
  const at = top === undefined ? parts.lastIndexOf('blueprints') : parts.indexOf('blueprints');
  return at === -1 ? (top ?? folder) : path.join(top ?? '/', ...parts.slice(0, at));
}

/**
 * What `git add --all` would take, with the files of submodules. It only reads the user's repository.
 * Outside one, `emptyGitDir` stands in, so that .gitignore still counts.
 */
export async function listWorkingFiles(root: string, emptyGitDir: string): Promise<TreeFile[]> {
  const list = ['ls-files', '-z', '--cached', '--others', '--exclude-standard'];
  const listing = await ((await findRepository(root)) === undefined
    ? runGit(['--work-tree=.', ...list], { cwd: root, gitDir: emptyGitDir })
    : runGit(['-c', 'core.fsmonitor=false', ...list], { cwd: root }));
  const names = new Set(String(listing).split('\0').filter(Boolean));
  const files: TreeFile[] = [];
  for (const name of names) {
    const stats = statUnlessGone(root, name);
    if (stats?.isFile() || stats?.isSymbolicLink()) files.push({ name, size: stats.size });
    if (!stats?.isDirectory() || !statUnlessGone(root, path.join(name, '.git'))) continue;
    for (const inner of await listWorkingFiles(path.join(root, name), emptyGitDir))
      files.push({ ...inner, name: path.join(name, inner.name) });
  }
  // Git still lists the files of a folder that a link has replaced.
  const leaves = new Set(files.map(({ name }) => name));
  const isUnderLeaf = (name: string): boolean =>
    name.includes('/') && (leaves.has(path.dirname(name)) || isUnderLeaf(path.dirname(name)));
  return files.filter(({ name }) => !isUnderLeaf(name));
}

export function findBranch(root: string): Promise<string | undefined> {
  return askOrNothing(['symbolic-ref', '--quiet', '--short', 'HEAD'], root);
}

/** A folder that its repository ignores is no part of it. */
async function findRepository(folder: string): Promise<string | undefined> {
  const top = await askOrNothing(['rev-parse', '--show-toplevel'], folder);
  if (top === undefined || top === folder) return top;
  const ignored = await askOrNothing(['-c', 'core.fsmonitor=false', 'check-ignore', '.'], folder);
  return ignored === undefined ? top : undefined;
}

function askOrNothing(args: string[], cwd: string): Promise<string | undefined> {
  return askGit(args, { cwd }).catch((error: unknown) => {
    if (error instanceof GitFailure && error.kind === 'failed') return undefined;
    throw error;
  });
}

function statUnlessGone(root: string, name: string): Stats | undefined {
  try {
    return lstatSync(path.join(root, name));
  } catch (error) {
    if (['ENOENT', 'ENOTDIR'].includes(String((error as NodeJS.ErrnoException).code))) return undefined;
    throw error;
  }
}
