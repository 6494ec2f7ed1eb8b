import { mkdtemp, readdir, readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { Header } from 'tar';
import { askGit, runGit } from './git.ts';
import type { Mirror } from './mirror.ts';

const BLOCK = 512;

/**
 * The start of a tar file, with a `.git` in which `git rev-parse HEAD`, `git log -1` and `git status` work. It has the
 * commit and its folders, and no history or file contents.
 */
export async function archiveHead({ gitDir }: Mirror, commit: string): Promise<Buffer> {
  const folder = await mkdtemp(join(gitDir, 'head-'));
  try {
    const index = join(folder, 'index');
    await runGit(['read-tree', commit], { gitDir, env: { GIT_INDEX_FILE: index } });
    const list = ['rev-list', '--objects', '--no-object-names', '--no-walk', '--filter=blob:none', commit];
    await runGit(['pack-objects', '--quiet', join(folder, 'pack')], {
      gitDir,
      input: `${await askGit(list, { gitDir })}\n`,
    });
    const entries = [entryOf('HEAD', `${commit}\n`), entryOf('shallow', `${commit}\n`), entryOf('refs/', '')];
    for (const name of await readdir(folder))
      entries.push(
        entryOf(name === 'index' ? name : `objects/pack/${name}`, await readFile(join(folder, name))),
      );
    return Buffer.concat(entries);
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

function entryOf(name: string, content: Buffer | string): Buffer {
  const { length: size } = content;
  const entry = Buffer.alloc(BLOCK * (1 + Math.ceil(size / BLOCK)));
  const kind = name.endsWith('/')
    ? ({ type: 'Directory', mode: 0o755 } as const)
    : ({ type: 'File', mode: 0o644 } as const);
  new Header({ path: `.git/${name}`, size, mtime: new Date(0), ...kind }).encode(entry);
  entry.set(Buffer.from(content), BLOCK);
  return entry;
}
