import { existsSync } from 'node:fs';
import { readdir, readFile, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { listKept, removeKept } from '../../../src/agent/workspace/housekeeping.ts';
import { createWorkspace, temporaryFolder } from '../../support/grain.ts';

test('a checkout keeps executable bits and links within the repository, and says which links it left out', async () => {
  const { workspace, log } = await createWorkspace({
    files: {
      'bin/tool': '#!/bin/sh\n',
      'shared/data': 'text',
      alias: { link: 'shared' },
      'deep/er/chain': { link: '../../alias/data' },
      absolute: { link: '/nowhere' },
      upward: { link: '../home' },
    },
  });
  const { root } = await workspace.checkout({ path: '.' });
  expect((await stat(join(root, 'bin/tool'))).mode & 0o100).toBe(0o100);
  expect(await readFile(join(root, 'deep/er/chain'), 'utf8')).toBe('text');
  expect((await readdir(root)).sort()).toEqual(['alias', 'bin', 'deep', 'shared']);
  await workspace.close();
  expect(log()).toMatch(/absolute points outside/);
  expect(log()).toMatch(/upward points outside/);
});

test('no chain of links leads out of a checkout', async () => {
  const { workspace } = await createWorkspace({
    files: { 'a/b/top': { link: '../..' }, out: { link: 'a/b/top/../home' } },
  });
  const { root } = await workspace.checkout({ path: '.' });
  expect([existsSync(join(root, 'a/b/top/a')), existsSync(join(root, 'out'))]).toEqual([true, false]);
});

test('sources of one commit share a checkout, and other commits get their own', async () => {
  const { workspace } = await createWorkspace({ files: { a: '' } });
  const [first, second, other] = await Promise.all([
    workspace.checkout({ path: 'a' }),
    workspace.checkout({ path: 'b' }),
    workspace.checkout({ path: 'a', ref: { type: 'tag', name: 'v1' } }),
  ]);
  expect(second.root).toBe(first.root);
  expect(other.root).not.toBe(first.root);
});

test('a damaged archive fails the checkout', async () => {
  const file = join(await temporaryFolder(), 'damaged.tar.gz');
  await writeFile(file, 'x'.repeat(2048));
  const { workspace } = await createWorkspace({
    fetchSource: () => Promise.resolve({ archive: file, path: '.' }),
  });
  await expect(workspace.checkout({ path: '.' })).rejects.toThrow(/TAR_/);
});

test('our own lines start on a line of their own, in order with the output', async () => {
  const { workspace, log } = await createWorkspace();
  workspace.say('before');
  await workspace.run({ file: 'printf', args: ['no newline'], env: {} });
  workspace.say('after');
  await workspace.close();
  expect(log()).toBe('before\nno newline\nafter\n');
});

test('closing removes read-only folders, and follows no link', async () => {
  const outside = await temporaryFolder();
  await writeFile(join(outside, 'kept'), '');
  const { workspace, directory } = await createWorkspace();
  const script = 'mkdir -p a/b && touch a/b/c && ln -s "$0" a/link && chmod 0 a/b && chmod 500 a';
  expect(await workspace.run({ file: 'sh', args: ['-c', script, outside], env: {} })).toMatchObject({
    exitCode: 0,
  });
  await workspace.close();
  expect(existsSync(directory)).toBe(false);
  expect(await readdir(outside)).toEqual(['kept']);
});

test("an environment's directory outlasts its runs, until it is removed with what a crash left", async () => {
  const agentDirectory = await temporaryFolder();
  expect(await listKept(agentDirectory)).toEqual({ runs: [], environments: [] });
  const { workspace } = await createWorkspace({ agentDirectory, environmentId: 'a' });
  await workspace.close();
  await createWorkspace({ agentDirectory, environmentId: 'b', runId: 'crashed' });
  expect(await listKept(agentDirectory)).toEqual({ runs: ['crashed'], environments: ['a', 'b'] });
  await expect(removeKept(agentDirectory, { runs: ['..'], environments: [] })).rejects.toThrow('cannot name');
  await removeKept(agentDirectory, { runs: ['crashed', 'gone'], environments: ['a'] });
  expect(await listKept(agentDirectory)).toEqual({ runs: [], environments: ['b'] });
});
