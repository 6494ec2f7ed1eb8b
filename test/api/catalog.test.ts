import { beforeAll, expect, test } from 'vitest';
import { ansibleGrain, blueprint } from '../support/client.ts';
import { startTestServer, type TestServer } from '../support/server.ts';

const text = blueprint({
  description: 'Größe matters',
  inputs: { zones: { type: 'list', default: ['a'] }, key: { sensitive: true, default: 'not-for-lists' } },
  grains: { app: ansibleGrain('site.yaml') },
});

let server: TestServer;
beforeAll(async () => {
  server = await startTestServer({ concurrency: 0 });
});

test('the first start has the space "default" with the examples published, and they stay gone once removed', async () => {
  expect(await server.call('GET', '/api/spaces/default')).toMatchObject({ fallback_agent: 'default' });
  expect(await server.call('GET', '/api/spaces/default/catalog')).toContainEqual(
    expect.objectContaining({ name: 'static-site', errors: [], warnings: [] }),
  );
  await server.call('DELETE', '/api/spaces/default');
  await server.restart();
  expect((await server.request('GET', '/api/spaces/default')).status).toBe(404);
});

test('a space can be renamed, but not to a taken name, nor removed while it has a live environment', async () => {
  const [space, other] = [
    await server.createSpace({ 'blueprints/app.yaml': text, 'site.yaml': '' }, { fallback_agent: 'default' }),
    await server.createSpace(),
  ];
  const environment = await space.launch('app');

  expect((await server.request('PUT', space.path, { name: other.name })).status).toBe(409);
  expect((await server.request('DELETE', space.path)).body.errors).toMatchObject([{ code: 'space_in_use' }]);
  expect((await server.request('GET', `${other.path}/environments/${environment.id}`)).status).toBe(404);
  await environment.end();
  expect(await server.call('PUT', space.path, { name: 'My Team', fallback_agent: false })).toMatchObject({
    name: 'My Team',
    fallback_agent: null,
  });
  await server.call('DELETE', '/api/spaces/My%20Team');
  expect(await server.call('GET', '/api/accounts/user_spaces')).not.toContainEqual(
    expect.objectContaining({ name: 'My Team' }),
  );
});

test('a repository is synced, edited and removed', async () => {
  const { path, repository } = await server.createSpace({ 'blueprints/app.yaml': text });
  const names = async () => (await server.call('GET', `${path}/blueprints`)).map(({ name }) => name);
  expect(await names()).toEqual(['app']);

  const commit = await repository.commit({ 'blueprints/more/broken.yml': 'a: [' });
  await server.call('POST', `${path}/repositories/assets/update`);
  expect(await names()).toEqual(['app', 'broken']);
  expect(await server.call('GET', `${path}/repositories`)).toMatchObject([
    { name: 'assets', status: 'Connected', branch: 'main', commit },
  ]);

  await server.call('PUT', `${path}/repositories/assets`, { branch: 'nowhere' });
  await expect
    .poll(() => server.call('GET', `${path}/repositories`))
    .toMatchObject([{ status: 'Error', errors: [{ message: expect.stringContaining('nowhere') }] }]);
  await server.call('DELETE', `${path}/repositories?repository_name=assets`);
  expect(await names()).toEqual([]);
});

test('a blueprint is described, read and published', async () => {
  const space = await server.createSpace({ 'blueprints/My App.yaml': text, 'site.yaml': '' });
  await space.launch('My App');

  expect((await server.call('GET', `${space.path}/catalog/My%20App`)).details).toMatchObject({
    enabled: false,
    num_of_active_environments: 1,
    inputs: [
      { name: 'zones', default_value: '["a"]' },
      { name: 'key', default_value: null, has_default_value: true },
    ],
  });
  expect(await server.call('GET', `${space.path}/blueprints/My%20App/editable`)).toEqual({ content: text });
  await server.call('POST', `${space.path}/catalog`, { blueprint_name: 'My App', repository_name: 'assets' });
  expect(await server.call('GET', `${space.path}/catalog`)).toMatchObject([{ name: 'My App' }]);
  await server.call('DELETE', `${space.path}/catalog/My%20App`);
  expect(await server.call('GET', `${space.path}/catalog`)).toEqual([]);
});

test('validation gives one verdict for a stored file, base64, and the file itself in any encoding', async () => {
  const faulty = blueprint({
    ouputs: {},
    grains: {
      app: ansibleGrain('', { source: { store: 'other', path: 'a.yaml' } }, 'dbb'),
      db: ansibleGrain('a.yaml'),
    },
  });
  const space = await server.createSpace({ 'blueprints/faulty.yaml': faulty });
  const route = `${space.path}/validations/blueprints`;
  const asFile = async (bytes: Buffer) =>
    (await server.request('POST', route, bytes, { 'content-type': 'application/yaml' })).body;

  const verdict = await server.call('POST', route, { blueprint_name: 'faulty' });
  expect(verdict).toMatchObject({
    errors: [{ code: 'unknown_dependency', line: 6, hint: 'Did you mean "db"?' }],
    warnings: [
      { code: 'unknown_key', line: 2 },
      { code: 'repository_not_found', line: 9 },
    ],
  });
  expect(await server.call('POST', route, { blueprint_raw_64: btoa(faulty) })).toEqual(verdict);
  expect(await asFile(Buffer.from(`\uFEFF${faulty.replaceAll('\n', '\r\n')}`))).toEqual(verdict);
  expect(await asFile(Buffer.from(`\uFEFF${faulty}`, 'utf16le'))).toEqual(verdict);
  expect((await asFile(Buffer.alloc(0))).errors).toHaveLength(1);
});
