import { createCipheriv } from 'node:crypto';
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { unpack } from '../../src/agent/workspace/unpack.ts';
import { pinOrigin } from '../../src/catalog/pins.ts';
import { readTree, removeUnusedTrees } from '../../src/catalog/trees.ts';
import { temporaryDirectory } from '../support/cleanup.ts';
import { addSubmodules } from '../support/git-server.ts';
import { createRepository } from '../support/git.ts';
import { setUp, setUpCatalogs } from './setup.ts';

setUpCatalogs();

/** The same bytes each time, which do not compress. */
const noise = (length: number) =>
  createCipheriv('aes-128-ctr', Buffer.alloc(16), Buffer.alloc(16)).update(Buffer.alloc(length));

async function connect(repository) {
  const { catalog, space, connect } = await setUp();
  await connect('infra', repository.path);
  const { prisma } = catalog.db;
  return {
    prisma,
    pin: () => pinOrigin(catalog, space, { store: 'infra', ref: { type: 'branch', name: 'main' } }, {}),
    storedBytes: async () =>
      (await prisma.$queryRaw`SELECT coalesce(sum(length(data)), 0)::int AS n FROM chunks`)[0].n,
    async checkOut(treeId: string) {
      const folder = await temporaryDirectory();
      await writeFile(join(folder, 'archive'), readTree(catalog.db, treeId));
      await unpack(join(folder, 'archive'), join(folder, 'root'), new Date());
      return (name: string) => readFile(join(folder, 'root', name));
    },
  };
}

test('a commit stores only the chunks around its change, and those that no tree holds are removed', async () => {
  const large = noise(8 * 2 ** 20);
  const repository = await createRepository({ 'a.txt': 'one\n', 'large.bin': large });
  const { prisma, pin, storedBytes, checkOut } = await connect(repository);
  const first = await pin();
  const before = await storedBytes();
  await repository.commit({ 'a.txt': 'two\n'.repeat(1000) });
  const { treeId } = await pin();
  const both = await storedBytes();
  expect(both - before).toBeLessThan(large.length / 8);

  await prisma.tree.update({ where: { id: first.treeId }, data: { usedAt: new Date(0) } });
  await prisma.chunk.updateMany({ data: { usedAt: new Date(0) } });
  await removeUnusedTrees(prisma);
  expect(await storedBytes()).toBeLessThan(both);
  const read = await checkOut(treeId);
  expect([String(await read('a.txt')), large.equals(await read('large.bin'))]).toEqual([
    'two\n'.repeat(1000),
    true,
  ]);
});

test("a repository's .gitattributes does not reach into its submodules", async () => {
  const top = await createRepository({ '.gitattributes': '*.txt text eol=crlf\n', 'own.txt': 'a\n' });
  const inner = await createRepository({ 'inner.txt': 'a\n' });
  await addSubmodules(top, { sub: [inner.path, inner] });
  const { pin, checkOut } = await connect(top);
  const read = await checkOut((await pin()).treeId);
  expect([String(await read('own.txt')), String(await read('sub/inner.txt'))]).toEqual(['a\r\n', 'a\n']);
});
