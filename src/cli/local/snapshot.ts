import { createHash } from 'node:crypto';
import { realpath, rm, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { createBlueprintNamer } from '../../catalog/blueprint-files.ts';
import { REPEATABLE } from '../../catalog/examples-snapshot.ts';
import { withGitDirectory } from '../../catalog/git-directory.ts';
import { askGit } from '../../catalog/git.ts';
import { Refusal } from '../../problem.ts';
import type { Installation } from '../session/session.ts';
import { findBranch, listWorkingFiles, type TreeFile } from './working-tree.ts';

const MOST_BYTES = 512 * 2 ** 20;

interface Snapshot {
  /** A bare repository, for the server to connect. */
  url: string;
  commit: string;
  /** What the server will call the blueprint that was given. */
  blueprintName?: string;
}

/** Commits a folder's current files to a repository that only this space reads. The same files give the same commit. */
export function takeSnapshot(
  { directory, space }: Pick<Installation, 'directory' | 'space'>,
  root: string,
  blueprint?: { file: string; content: Buffer },
): Promise<Snapshot> {
  const digest = createHash('sha256').update(root).digest('hex').slice(0, 16);
  const gitDir = path.join(directory, 'snapshots', `${space}-${digest}.git`);
  const git = (args: string[], input?: string): Promise<string> =>
    askGit(['--work-tree=.', ...args], { gitDir, cwd: root, env: REPEATABLE, input });

  return withGitDirectory(gitDir, async () => {
    await rm(path.join(gitDir, 'index'), { force: true });
    const files = leaveOutData(
      await listWorkingFiles(root, gitDir),
      root,
      await realpath(path.join(directory, '../..')),
    );
    checkSize(files, root);
    await git(['update-index', '--add', '-z', '--stdin'], files.map(({ name }) => `${name}\0`).join(''));

    const place = blueprint && placeBlueprint(path.relative(root, blueprint.file), files);
    if (place) {
      const copy = path.join(gitDir, 'blueprint');
      await writeFile(copy, blueprint.content);
      const blob = await git(['hash-object', '-w', '--no-filters', copy]);
      await git(['update-index', '--add', '--replace', '--cacheinfo', '100644', blob, place]);
    }
    const commit = await git(['commit-tree', '-m', 'The working tree', await git(['write-tree'])]);

    // A blueprint that names its own repository often names the branch too.
    const current = (await findBranch(root))?.replace(/^(main|master)\/.*/, '$1');
    const branches = new Set(['main', 'master', current ?? 'main']);
    await rm(path.join(gitDir, 'refs/heads'), { recursive: true, force: true });
    await git(
      ['update-ref', '--stdin'],
      [...branches].map((name) => `update refs/heads/${name} ${commit}\n`).join(''),
    );
    return { url: gitDir, commit, blueprintName: place && path.parse(place).name };
  });
}

/** A server reads only what is among the blueprints and has a name of its own. Any other file gets a copy there. */
function placeBlueprint(own: string, files: TreeFile[]): string {
  const blueprintNameOf = createBlueprintNamer(files.map(({ name }) => name));
  const taken = new Set(files.filter(({ name }) => name !== own).map(({ name }) => blueprintNameOf(name)));
  let name = path.parse(own).name;
  if (blueprintNameOf(own) !== undefined && !taken.has(name)) return own;
  while (taken.has(name)) name += '-local';
  return `blueprints/${name}.yaml`;
}

/** The data directory may lie in the tree. If it is the tree itself, only the installations are left out. */
function leaveOutData(files: TreeFile[], root: string, dataDir: string): TreeFile[] {
  const prefix = `${path.relative(root, dataDir) || 'local'}/`;
  return files.filter(({ name }) => !name.startsWith(prefix));
}

function checkSize(files: TreeFile[], root: string): void {
  if (files.reduce((sum, { size }) => sum + size, 0) <= MOST_BYTES) return;
  throw new Refusal('too_large', {
    code: 'working_tree_too_large',
    message: `The files in ${root} come to more than 512 MiB.`,
    hint: 'List what no grain needs in .gitignore, or choose a smaller folder with --root.',
  });
}
