import { expect, test } from 'vitest';
import { findBlueprint } from '../../src/catalog/blueprints.ts';
import { describeBlueprint, listBlueprints, setPublished } from '../../src/catalog/listings.ts';
import { connectRepository } from '../../src/catalog/repositories.ts';
import { createRepository } from '../support/git.ts';
import { blueprint, hideGit, refusal, setUp, setUpCatalogs } from './setup.ts';

setUpCatalogs();

test('finds the bytes of the last synced commit without git', async () => {
  const { catalog, space, connect } = await setUp();
  const content = Buffer.from(`\uFEFF${blueprint()}`, 'utf16le');
  const repository = await createRepository({ 'blueprints/site.yaml': content });
  const commit = await repository.head();
  await connect('infra', repository.path);
  await repository.commit({ 'blueprints/site.yaml': blueprint('Not synced') });
  hideGit();
  expect(await findBlueprint(catalog, space, { name: 'site' })).toEqual({
    name: 'site',
    path: 'blueprints/site.yaml',
    content: new Uint8Array(content),
    home: { store: 'infra', branch: 'main', commit },
  });
});

test('a search that follows a connect waits for its sync', async () => {
  const { catalog, space, work } = await setUp();
  const { path } = await createRepository({ 'blueprints/site.yaml': blueprint() });
  await connectRepository(catalog, space, { name: 'infra', url: path });
  const [found, listed] = await Promise.all([
    findBlueprint(catalog, space, { name: 'site' }),
    listBlueprints(catalog, space).then(({ items }) => items),
    work(),
  ]);
  expect([found, ...listed]).toMatchObject([{ name: 'site' }, { name: 'site' }]);
});

test('a name in two repositories needs the repository, also to be published', async () => {
  const { catalog, space, connect } = await setUp();
  const { path } = await createRepository({ 'blueprints/site.yaml': blueprint() });
  await connect('one', path);
  await connect('two', path);
  await expect(findBlueprint(catalog, space, { name: 'site' })).rejects.toMatchObject(
    refusal('conflict', { code: 'ambiguous_blueprint', message: expect.stringMatching(/"one".*"two"/) }),
  );

  const ref = { name: 'site', repository: 'two' };
  await setPublished(catalog, space, ref, true);
  expect((await listBlueprints(catalog, space, { publishedOnly: true })).items).toMatchObject([
    { repositoryName: 'two' },
  ]);
  await setPublished(catalog, space, ref, false);
  expect(await describeBlueprint(catalog, space, ref)).toMatchObject({
    repositoryName: 'two',
    published: false,
  });
});

test('a missing blueprint gets a suggestion and word of failed syncs', async () => {
  const { catalog, space, connect } = await setUp();
  await connect('infra', (await createRepository({ 'blueprints/website.yaml': blueprint() })).path);
  await connect('lost', '/nonexistent');
  await expect(findBlueprint(catalog, space, { name: 'websit\0' })).rejects.toMatchObject(
    refusal('not_found', {
      code: 'blueprint_not_found',
      message: expect.stringContaining('The last sync of repository "lost" failed'),
      hint: 'Did you mean "website"?',
    }),
  );
});

test('a blueprint that is asked for by its file is pointed to its name', async () => {
  const { catalog, space, connect } = await setUp();
  const files = { 'blueprints/team/app.yaml': blueprint(), 'web/site.yml': '- { hosts: all, tasks: [] }' };
  await connect('infra', (await createRepository(files)).path);
  for (const [name, meant] of [
    ['app.yaml', 'app'],
    ['ap.yml', 'app'],
    ['./blueprints/team/app.yaml', 'app'],
    ['web/site.yml', 'web-site'],
    ['site', 'web-site'],
  ]) {
    await expect(findBlueprint(catalog, space, { name })).rejects.toMatchObject(
      refusal('not_found', { hint: expect.stringContaining(`Did you mean "${meant}"?`) }),
    );
  }
});

test("a space does not see another's blueprints", async () => {
  const [ours, theirs] = [await setUp(), await setUp()];
  await theirs.connect('infra', (await createRepository({ 'blueprints/site.yaml': blueprint() })).path);
  expect((await listBlueprints(ours.catalog, ours.space)).items).toEqual([]);
  await expect(findBlueprint(ours.catalog, ours.space, { name: 'site' })).rejects.toThrow('has no blueprint');
});

test('reads a blueprint at another branch or commit, even one that only exists there', async () => {
  const { catalog, space, connect } = await setUp();
  const repository = await createRepository({ 'blueprints/site.yaml': blueprint('First') });
  const first = await repository.head();
  await repository.commit({ 'blueprints/site.yaml': blueprint('Second') });
  await connect('infra', repository.path);
  await connect('other', (await createRepository({})).path);
  await repository.git('switch', '--create', 'next');
  const commit = await repository.commit({ 'blueprints/draft.yaml': blueprint() });

  const old = await findBlueprint(catalog, space, { name: 'site', commit: first.slice(0, 8) });
  expect(Buffer.from(old.content).toString()).toBe(blueprint('First'));
  expect(old.home).toEqual({ store: 'infra', commit: first });
  expect(await findBlueprint(catalog, space, { name: 'draft', branch: 'next' })).toMatchObject({
    home: { store: 'infra', branch: 'next', commit },
  });
  await expect(findBlueprint(catalog, space, { name: 'draft', branch: 'main' })).rejects.toMatchObject(
    refusal('not_found', { code: 'blueprint_not_found' }),
  );
  await expect(findBlueprint(catalog, space, { name: 'site', branch: 'nexd' })).rejects.toMatchObject(
    refusal('invalid', { code: 'ref_not_found', hint: 'Did you mean "next"?' }),
  );
});
