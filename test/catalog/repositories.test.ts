import { expect, test } from 'vitest';
import { listBlueprints } from '../../src/catalog/listings.ts';
import {
  connectRepository,
  editRepository,
  listRepositories,
  removeRepository,
  requestSync,
} from '../../src/catalog/repositories.ts';
import { createRepository } from '../support/git.ts';
import { blueprint, refusal, setUp, setUpCatalogs } from './setup.ts';

setUpCatalogs();

test('of two connects with one name, one is a conflict', async () => {
  const { catalog, space } = await setUp();
  const connect = () => connectRepository(catalog, space, { name: 'infra', url: '/nonexistent' });
  const results = await Promise.allSettled([connect(), connect()]);
  expect(results.filter(({ status }) => status === 'rejected')).toMatchObject([
    { reason: refusal('conflict', { code: 'repository_exists' }) },
  ]);
  expect(await listRepositories(catalog, space)).toMatchObject([{ name: 'infra', status: 'syncing' }]);
});

test('a refused connect or edit stores nothing', async () => {
  const { catalog, space } = await setUp();
  await connectRepository(catalog, space, { name: 'infra', url: '/nonexistent' });
  const before = await listRepositories(catalog, space);
  await expect(connectRepository(catalog, space, { name: 'other', url: 'infra' })).rejects.toThrow('URL');
  await expect(editRepository(catalog, space, 'infra', { url: 'infra' })).rejects.toThrow('URL');
  await expect(editRepository(catalog, space, 'infra', { branch: '--all' })).rejects.toThrow('branch');
  expect(await listRepositories(catalog, space)).toEqual(before);
});

test('a misspelt repository gets a suggestion', async () => {
  const { catalog, space } = await setUp();
  await connectRepository(catalog, space, { name: 'infra', url: '/nonexistent' });
  await expect(requestSync(catalog, space, 'infre')).rejects.toMatchObject(
    refusal('not_found', { code: 'repository_not_found', hint: 'Did you mean "infra"?' }),
  );
});

test('an edit moves a repository to another branch or URL, and drops the old mirror', async () => {
  const { catalog, space, connect, work, row, mirrors } = await setUp();
  const first = await createRepository({ 'blueprints/first.yaml': blueprint() });
  const second = await createRepository({ 'blueprints/second.yaml': blueprint() });
  await first.git('branch', 'next');
  await connect('infra', first.path);

  await editRepository(catalog, space, 'infra', { branch: 'next' });
  await work();
  expect(await row('infra')).toMatchObject({ status: 'connected', syncedBranch: 'next' });

  await editRepository(catalog, space, 'infra', { url: `file://${second.path}`, branch: null });
  await work();
  expect((await listBlueprints(catalog, space)).items).toMatchObject([{ name: 'second', branch: 'main' }]);
  expect(await mirrors()).toHaveLength(1);
});

test('a mirror goes with the last repository that uses it', async () => {
  const { catalog, space, connect, mirrors } = await setUp();
  const { path } = await createRepository({ 'blueprints/site.yaml': blueprint() });
  await connect('one', path);
  await connect('two', path);
  await removeRepository(catalog, space, 'one');
  expect(await mirrors()).toHaveLength(1);
  await removeRepository(catalog, space, 'two');
  expect(await mirrors()).toEqual([]);
  expect((await listBlueprints(catalog, space)).items).toEqual([]);
});
