import { afterEach, beforeAll, expect, test } from 'vitest';
import { ansibleGrain, blueprint, exporting, playbook, shellGrain } from '../support/client.ts';
import { addUser } from '../support/people.ts';
import { startTestServer, type TestServer } from '../support/server.ts';
import { pathWithTerraform } from '../support/tools.ts';

const TAGS = '/api/settings/tags';
const SAY = 'echo "cost=$GRAINYARD_TAG_COST_CENTER."';

const files = {
  'blueprints/web.yaml': blueprint({
    inputs: { size: { default: 'small' } },
    grains: { a: shellGrain(`${SAY} {{ .inputs.size }}`, { destroy: SAY }) },
  }),
  'blueprints/kinds.yaml': blueprint({
    outputs: {
      ansible: { value: '{{ .grains.play.outputs.note }}' },
      terraform: { value: '{{ .grains.module.outputs.note }}' },
    },
    grains: {
      script: shellGrain('echo "<$GRAINYARD_TAG_MY_NOTE>"; cat "$GRAINYARD_TAGS_FILE"'),
      play: ansibleGrain('site.yaml', { outputs: ['note'] }),
      module: { kind: 'terraform', spec: { source: { path: 'module' }, outputs: ['note'] } },
    },
  }),
  'site.yaml': playbook(exporting({ note: "{{ grainyard_tags['my note'] }}" })),
  'module/main.tf': `
    variable "grainyard_tags" { type = map(string) }
    output "note" { value = var.grainyard_tags["my note"] }`,
};

let server: TestServer;
let space: Awaited<ReturnType<TestServer['createSpace']>>;

beforeAll(async () => {
  server = await startTestServer({ env: { ...process.env, PATH: pathWithTerraform } });
  space = await server.createSpace(files);
});

afterEach(() => server.sql('DELETE FROM tags'));

const define = (name: string, scope: string, more = {}) =>
  server.call('POST', TAGS, { name, scope, value: 'account', ...more });

async function refusalOf(method: string, path: string, body?: object) {
  const reply = await server.request(method, path, body);
  return [reply.status, reply.body.errors?.[0].code];
}

async function tagsOf(environment: ReturnType<TestServer['environmentAt']>) {
  const { tags } = (await environment.details()).definition;
  return Object.fromEntries(tags.map(({ name, value }) => [name, value]));
}

test('each kind of grain gets the tags, as text', async () => {
  const note = '{{ 6 * 7 }} ${upper("a")} $(echo b) "c"';
  const tags = { 'my note': note, '{{ missing }}': 'x' };
  const environment = await space.launch('kinds', {}, { tags });
  expect((await environment.settled()).state.errors).toEqual([]);
  expect(await environment.outputs()).toEqual({ ansible: note, terraform: note });
  const log = await environment.log('script');
  expect(log).toContain(`<${note}>`);
  expect(log).toContain(`"torque-environment-id":"${environment.id}"`);
});

test('an environment gets the narrowest value of each tag, and the system tags cannot be given', async () => {
  for (const name of ['a', 'b', 'c', 'd']) await define(name, 'environment');
  await define('unset', 'environment', { value: '' });
  for (const name of ['b', 'c', 'd'])
    await server.call('PUT', `${space.path}/settings/tags/${name}`, { value: 'space' });
  for (const name of ['c', 'd'])
    await server.call('PUT', `${space.path}/repositories/assets/blueprints/web/settings/tags/${name}`, {
      value: 'blueprint',
    });

  const tags = { D: 'launch', extra: 7, 'Torque-Space-Name': 'other' };
  const body = { blueprint_name: 'web', environment_name: 'shop', tags };
  const { id, warnings } = await server.call('POST', `${space.path}/environments`, body);
  expect(warnings).toMatchObject([{ code: 'system_tag' }]);
  expect(await tagsOf(server.environmentAt(space.path, id))).toEqual({
    ...{ a: 'account', b: 'space', c: 'blueprint', d: 'launch', extra: '7' },
    'torque-account-id': expect.any(String),
    'torque-environment-id': id,
    'torque-env-case-ignored-id': id.toLowerCase(),
    'torque-owner-email': 'admin@localhost',
    'torque-blueprint-name': 'web',
    'torque-space-name': space.name,
    'torque-sandbox-name': 'shop',
  });
});

test("a value is refused outside the tag's scope or its possible values", async () => {
  await define('fixed', 'account');
  await define('stage', 'environment', { possible_values: ['dev', 'prod'] });
  const member = await addUser(server, { [space.name]: 'Space Member' });
  await server.call('POST', `${space.path}/catalog`, { blueprint_name: 'web' });

  const tags = { FIXED: 'mine', stage: 'qa' };
  const { status, body } = await member.request('POST', `${space.path}/environments`, {
    blueprint_name: 'web',
    tags,
  });
  expect([status, body.errors]).toMatchObject([
    422,
    [
      { code: 'tag_not_overridable', path: 'tags.fixed' },
      { code: 'tag_value_not_allowed', hint: 'Choose one of: dev, prod.' },
    ],
  ]);
  const override = (name: string) => refusalOf('PUT', `${space.path}/settings/tags/${name}`, { value: 'qa' });
  expect(await override('fixed')).toEqual([422, 'tag_not_overridable']);
  expect(await override('stage')).toEqual([422, 'tag_value_not_allowed']);
  expect(await override('gone')).toEqual([404, 'tag_not_found']);
});

test('an override that its tag no longer allows is passed over', async () => {
  await define('stage', 'space');
  await server.call('PUT', `${space.path}/settings/tags/stage`, { value: 'qa' });
  await server.call('PUT', `${TAGS}/stage`, { name: 'stage', scope: 'account', value: 'prod' });
  expect(await server.call('GET', `${space.path}/settings/tags`)).toMatchObject([
    { value: 'prod', origin: 'account' },
  ]);
});

test('names are unique in any letter case, and there are twenty tags at most', async () => {
  await Promise.all(Array.from({ length: 20 }, (_, index) => define(`t${index}`, 'account')));
  const add = (name: string) => refusalOf('POST', TAGS, { name, scope: 'account' });
  expect(await add('T1')).toEqual([409, 'name_taken']);
  expect(await add('torque-owner-email')).toEqual([409, 'name_taken']);
  expect(await add('more')).toEqual([422, 'too_many_tags']);
});

test('a grain gets new tags with its next deploy, and teardown gets those that were deployed', async () => {
  await define('cost-center', 'environment');
  const put = async (value: string, size: string) => {
    const body = { blueprint_name: 'web', inputs: { size }, tags: { 'cost-center': value } };
    const { id, operation_id } = await server.call('PUT', `${space.path}/environments/by-name/pr-1`, body);
    const environment = server.environmentAt(space.path, id);
    await environment.operation(operation_id);
    return environment;
  };
  await put('first', 'small');
  const environment = await put('second', 'large');
  expect(await environment.log('a')).toContain('cost=second. large');

  await put('third', 'large');
  await server.call('DELETE', `${TAGS}/cost-center`);
  expect(await tagsOf(environment)).toMatchObject({ 'cost-center': 'third' });
  await environment.end();
  expect(await environment.log('a')).toContain('cost=second.');
});

test('a catalog item takes only labels and icons of its own space', async () => {
  const icon = { file_name: 'a.svg', file: btoa('<svg/>') };
  const { key } = await server.call('POST', '/api/spaces/default/blueprint_icons', icon);
  await server.call('POST', '/api/spaces/default/labels', { name: 'db' });
  const edit = (what: string, body: object) =>
    refusalOf('PUT', `${space.path}/catalog/${what}`, { blueprint_name: 'web', ...body });
  expect(await edit('labels', { labels: ['db'] })).toEqual([404, 'label_not_found']);
  expect(await edit('icons', { custom_icon_key: key })).toEqual([404, 'icon_not_found']);
  expect(await refusalOf('DELETE', `${space.path}/blueprint_icons?key=${key}`)).toEqual([
    404,
    'icon_not_found',
  ]);
  expect(await refusalOf('POST', '/api/spaces/default/labels', { name: 'db' })).toEqual([409, 'name_taken']);
});

test.each([
  ['page.html', '<p>'],
  ['large.png', 'x'.repeat(256 * 1024 + 1)],
])('%s is refused as an icon', async (file_name, content) => {
  const body = { file_name, file: btoa(content) };
  expect(await refusalOf('POST', `${space.path}/blueprint_icons`, body)).toEqual([422, 'invalid_icon']);
});
