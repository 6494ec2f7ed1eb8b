import { randomUUID } from 'node:crypto';
import { readdir, readFile, readlink, rm, stat, symlink } from 'node:fs/promises';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { type Origin, pinKey } from '../../src/blueprint/source.ts';
import type { Catalog, SpaceRef } from '../../src/catalog/catalog.ts';
import { type PinnedOrigin, pinOrigin } from '../../src/catalog/pins.ts';
import { connectRepository } from '../../src/catalog/repositories.ts';
import { readTree, removeUnusedTrees } from '../../src/catalog/trees.ts';
import { createRepository, type Files } from '../support/git.ts';
import { hideGit, newCatalog, refusal, scratchDirectory, setUp, setUpCatalogs } from './setup.ts';

setUpCatalogs();

/** Trees are stored by content, so each repository gets a file that no other test has. */
async function connected(files: Files = {}) {
  const context = await setUp();
  const repository = await createRepository({ unique: randomUUID(), ...files });
  await context.connect('infra', repository.path);
  const pin = (ref?: Origin['ref']) => pinOrigin(context.catalog, context.space, { store: 'infra', ref }, {});
  return { ...context, repository, pin };
}

async function hold({ db }: Catalog, space: SpaceRef, pin: PinnedOrigin) {
  const texts = { name: '', ownerEmail: '', initiatorEmail: '', blueprintName: '' };
  const revision = { number: 1, blueprintText: '', declarations: '', inputs: '', pins: { create: pin } };
  await db.prisma.environment.create({
    data: {
      id: randomUUID(),
      spaceId: space.id,
      ...texts,
      labels: [],
      tags: [],
      revisions: { create: revision },
    },
  });
}

test("the blueprint's own repository means its commit, and another store its last synced one", async () => {
  const { catalog, space, repository, sync, work } = await connected();
  const home = { store: 'infra', branch: 'main', commit: await repository.head() };
  const treeId = expect.stringContaining(home.commit);
  const commit = await repository.commit({ a: '1' });
  await sync('infra');
  expect(await pinOrigin(catalog, space, {}, { home })).toEqual({ key: pinKey({}), ...home, treeId });
  expect(await pinOrigin(catalog, space, { store: 'infra' }, { home })).toMatchObject(home);

  await connectRepository(catalog, space, { name: 'other', url: repository.path });
  const [other] = await Promise.all([pinOrigin(catalog, space, { store: 'other' }, { home }), work()]);
  expect(other).toMatchObject({ store: 'other', branch: 'main', commit });
});

test('a branch, tag or commit is fetched as it is now', async () => {
  const { repository, pin } = await connected();
  const tagged = await repository.commit({ a: '1' });
  await repository.git('tag', '--annotate', '--message=Release', 'main');
  expect(await pin({ type: 'tag', name: 'main' })).toMatchObject({ commit: tagged });
  const tip = await repository.commit({ a: '2' });
  expect(await pin({ type: 'branch', name: 'main' })).toMatchObject({ branch: 'main', commit: tip });
  const full = await repository.commit({ a: '3' });
  expect(await pin({ type: 'commit', name: full })).toMatchObject({ commit: full });
  const short = await repository.commit({ a: '4' });
  expect(await pin({ type: 'commit', name: short.slice(0, 7).toUpperCase() })).toMatchObject({
    commit: short,
  });

  await rm(repository.path, { recursive: true });
  expect(await pin({ type: 'commit', name: tagged.slice(0, 7) })).toMatchObject({ commit: tagged });
});

test('refuses what cannot be pinned', async () => {
  const { catalog, space, connect } = await connected();
  await connect('lost', '/nonexistent');
  const cases: [Origin, string][] = [
    [{}, 'store_required'],
    [{ store: 'infre' }, 'repository_not_found'],
    [{ store: 'lost' }, 'repository_not_synced'],
    [{ store: 'lost', ref: { type: 'branch', name: 'main' } }, 'repository_unreadable'],
    [{ store: 'infra', ref: { type: 'tag', name: 'main' } }, 'ref_not_found'],
    [{ store: 'infra', ref: { type: 'branch', name: '--upload-pack=false' } }, 'ref_not_found'],
    [{ store: 'infra', ref: { type: 'branch', name: '*' } }, 'ref_not_found'],
    [{ store: 'infra', ref: { type: 'commit', name: 'HEAD\0' } }, 'ref_not_found'],
    [{ store: 'infra', ref: { type: 'commit', name: 'a'.repeat(40) } }, 'ref_not_found'],
  ];
  for (const [origin, code] of cases) {
    await expect(pinOrigin(catalog, space, origin, {})).rejects.toMatchObject(refusal('invalid', { code }));
  }
});

test("a commit's id does not open another repository's stored tree", async () => {
  const [ours, theirs] = [await connected(), await connected()];
  const pinned = await theirs.pin();
  await hold(theirs.catalog, theirs.space, pinned);
  await expect(ours.pin({ type: 'commit', name: pinned.commit })).rejects.toThrow('has no commit');
});

test('a warm pin starts no git process', async () => {
  const { pin } = await connected();
  const [first, second] = await Promise.all([pin(), pin()]);
  hideGit();
  expect([second, await pin()]).toEqual([first, first]);
});

test("another environment's pin stands in for a remote that is away", async () => {
  const { catalog, space, pin } = await connected();
  const pinned = await pin();
  await hold(catalog, space, pinned);
  await catalog.db.prisma.repository.updateMany({
    where: { spaceId: space.id },
    data: { url: '/nonexistent' },
  });
  expect(await pin()).toEqual(pinned);
});

test('a server with no mirror pins the commit that another server synced', async () => {
  const { space, repository } = await connected();
  const commit = await repository.head();
  await repository.commit({ a: '1' });
  expect(await pinOrigin(newCatalog(), space, { store: 'infra' }, {})).toMatchObject({ commit });
});

test('the archive holds the files of a clone', async () => {
  const files = {
    'ignored.txt': 'kept',
    'subst.txt': '$Format:%H$ $Id$',
    'unix.txt': 'a\nb\n',
    'dos.txt': 'a\r\nb\r\n',
    'bin/run': '#!/bin/sh\n',
  };
  const { catalog, repository, pin } = await connected(files);
  await symlink('bin/run', join(repository.path, 'link'));
  await repository.commit({
    '.gitattributes': 'ignored.txt export-ignore\nsubst.txt export-subst ident\nunix.txt text eol=crlf\n',
  });
  const { treeId } = await pin({ type: 'branch', name: 'main' });
  const cwd = await scratchDirectory();
  await execa('tar', ['-xzf', '-'], { cwd, input: Readable.from(readTree(catalog.db, treeId)) });

  const clone = await scratchDirectory();
  await repository.git('clone', '.', clone);
  for (const name of Object.keys(files))
    expect(await readFile(join(cwd, name), 'utf8')).toBe(await readFile(join(clone, name), 'utf8'));
  expect((await stat(join(cwd, 'bin/run'))).mode & 0o100).toBe(0o100);
  expect(await readlink(join(cwd, 'link'))).toBe('bin/run');
  expect(await readdir(cwd)).toEqual(await readdir(clone));
});

test('refuses a tree over the size limit', async () => {
  const { repository, pin } = await connected({ large: Buffer.alloc(2 ** 20) });
  const blob = await repository.git('rev-parse', 'HEAD:large');
  const entries = Array.from({ length: 512 }, (_, copy) => [
    '--cacheinfo',
    `100644,${blob},large${String(copy)}`,
  ]);
  await repository.git('update-index', '--add', ...entries.flat());
  await repository.git('commit', '--message=Copy');
  await expect(pin({ type: 'branch', name: 'main' })).rejects.toMatchObject(
    refusal('invalid', { code: 'tree_too_large', message: expect.stringContaining('512 MiB') }),
  );
});

test('a tree goes once no pin holds it and it has not been used for an hour', async () => {
  const [held, reused, unused] = [await connected(), await connected(), await connected()];
  const { prisma } = held.catalog.db;
  const ids = [(await held.pin()).treeId, (await reused.pin()).treeId, (await unused.pin()).treeId];
  const stored = () => Promise.all(ids.map((id) => prisma.tree.count({ where: { id } })));
  await hold(held.catalog, held.space, await held.pin());
  await prisma.tree.updateMany({ data: { usedAt: new Date(Date.now() - 61 * 60_000) } });
  await reused.pin();
  await removeUnusedTrees(prisma);
  expect(await stored()).toEqual([1, 1, 0]);
  await unused.pin();
  expect(await stored()).toEqual([1, 1, 1]);
});
