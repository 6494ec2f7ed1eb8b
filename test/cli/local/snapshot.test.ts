import { mkdir, readFile, realpath, rm, symlink, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { takeSnapshot } from '../../../src/cli/local/snapshot.ts';
import { findRoot } from '../../../src/cli/local/working-tree.ts';
import { createRepository } from '../../support/git.ts';
import { temporaryDirectory } from '../../support/server.ts';

async function write(root: string, files: Record<string, string>) {
  for (const [name, text] of Object.entries(files)) {
    await mkdir(dirname(join(root, name)), { recursive: true });
    await writeFile(join(root, name), text);
  }
}

const git = async (url: string, ...args: string[]) =>
  (await execa('git', ['--git-dir', url, ...args])).stdout;
const namesIn = async (url: string) => (await git(url, 'ls-tree', '-r', '--name-only', 'main')).split('\n');

test('a snapshot has what `git add --all` would, and leaves the repository as it was', async () => {
  const repository = await createRepository({
    '.gitignore': '*.log',
    'kept.log': '',
    edited: 'old',
    gone: '',
    'moved/a': '',
  });
  const root = await realpath(repository.path);
  await repository.git('checkout', '-b', 'topic');
  await repository.git('init', 'inner');
  await write(root, {
    edited: 'new\r\n',
    untracked: '',
    'noise.log': '',
    private: '',
    'inner/file': '',
    'real/a': '',
  });
  await write(root, { '.git/info/exclude': 'private' });
  await Promise.all(['gone', 'moved'].map((name) => rm(join(root, name), { recursive: true })));
  await symlink('real', join(root, 'moved'));
  const state = async () => [
    await readFile(`${root}/.git/index`),
    await repository.git('count-objects'),
    await repository.git('show-ref'),
  ];
  const before = await state();

  const { url, commit } = await takeSnapshot(
    { directory: join(await temporaryDirectory(), 'local/1'), space: 'default' },
    root,
  );
  expect(await namesIn(url)).toEqual([
    '.gitignore',
    'edited',
    'inner/file',
    'kept.log',
    'moved',
    'real/a',
    'untracked',
  ]);
  expect(await git(url, 'cat-file', '-s', 'topic:edited')).toBe('5');
  expect(await git(url, 'rev-parse', 'master')).toBe(commit);
  expect(await state()).toEqual(before);
  expect(await findRoot(`${root}/real/b.yaml`)).toBe(root);
});

test('outside git, .gitignore counts, the data directory stays out, and a stray blueprint gets a name', async () => {
  const root = await realpath(await temporaryDirectory());
  await write(root, {
    '.gitignore': 'web.yaml\n!blueprints/*',
    'blueprints/web.yaml': '',
    'web.yaml': '',
    'data/secret-key': '',
  });
  const stray = { file: `${root}/web.yaml`, content: Buffer.from('stray') };
  const snapshot = await takeSnapshot({ directory: `${root}/data/local/1`, space: 'default' }, root, stray);

  expect(snapshot.blueprintName).toBe('web-local');
  expect(await namesIn(snapshot.url)).toEqual([
    '.gitignore',
    'blueprints/web-local.yaml',
    'blueprints/web.yaml',
  ]);
  expect(await takeSnapshot({ directory: `${root}/data/local/1`, space: 'default' }, root, stray)).toEqual(
    snapshot,
  );
  expect(await findRoot(`${root}/blueprints/web.yaml`)).toBe(root);
});
