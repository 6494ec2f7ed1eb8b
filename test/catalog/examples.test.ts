import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { listBlueprints } from '../../src/catalog/listings.ts';
import { connectExamples } from '../../src/catalog/examples.ts';
import { pinOrigin } from '../../src/catalog/pins.ts';
import { listRepositories, removeRepository } from '../../src/catalog/repositories.ts';
import { newCatalog, scratchDirectory, setUp, setUpCatalogs } from './setup.ts';

setUpCatalogs();

async function firstStart() {
  const context = await setUp();
  await connectExamples(context.catalog, context.space, true);
  await context.work();
  return context;
}

test('the first start publishes the examples but not their playbooks, with no git identity configured', async () => {
  vi.stubEnv('HOME', await scratchDirectory());
  const { catalog, space } = await firstStart();
  const listed = (await listBlueprints(catalog, space)).items;
  expect(listed.map(({ published }) => published)).toEqual(expect.arrayContaining([true, false]));
  expect(listed).toMatchObject(
    listed.map(({ assetKind }) => ({ repositoryName: 'examples', published: assetKind === undefined })),
  );
});

test('two servers may both make the first start', async () => {
  const { catalog, space } = await setUp();
  await Promise.all([catalog, newCatalog()].map((each) => connectExamples(each, space, true)));
  expect(await listRepositories(catalog, space)).toMatchObject([{ name: 'examples' }]);
});

test('a second server with other git settings makes the same commit', async () => {
  const { space, row } = await firstStart();
  const before = await row('examples');
  const home = await scratchDirectory();
  await writeFile(join(home, '.gitconfig'), '[i18n]\ncommitEncoding = latin1\n');
  vi.stubEnv('HOME', home);
  const second = newCatalog();
  await connectExamples(second, space, false);
  expect(await row('examples')).toEqual(before);
  expect(await pinOrigin(second, space, { store: 'examples' }, {})).toMatchObject({
    commit: before.syncedCommit,
  });
});

test('a later start syncs examples that have changed', async () => {
  const { catalog, space, row, work } = await firstStart();
  const { id, syncedCommit } = await row('examples');
  await catalog.db.prisma.repository.update({ where: { id }, data: { syncedCommit: 'a'.repeat(40) } });
  await connectExamples(catalog, space, false);
  await work();
  expect(await row('examples')).toMatchObject({ syncedCommit });
});

test('examples that were removed stay removed', async () => {
  const { catalog, space } = await firstStart();
  await removeRepository(catalog, space, 'examples');
  await connectExamples(catalog, space, false);
  expect(await listRepositories(catalog, space)).toEqual([]);
});
