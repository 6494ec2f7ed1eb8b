import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { blueprint, shellGrain } from '../support/client.ts';
import { addUser } from '../support/people.ts';
import { startTestServer, type TestServer } from '../support/server.ts';
import { startChoiceServer } from './choice-server.ts';

const TOKEN = 'Bearer the-token-of-the-source';
const from = (overrides: object[], more = {}) => ({
  type: 'input-source',
  'source-name': 'cmdb',
  overrides,
  ...more,
});
const web = blueprint({
  inputs: {
    cloud: {},
    region: from([{ path: '/regions/{{ .inputs.cloud }}' }], { 'depends-on': 'cloud' }),
    hosts: from([{ path: '/hosts' }, { query: 'q={{ value }}' }], {
      searchable: true,
      style: 'multi-select',
      default: [],
    }),
    note: {
      default: '',
      pattern: '^{{ .inputs.cloud }}-',
      'validation-description': 'Start with {{ .inputs.cloud }}-.',
    },
  },
  grains: { a: shellGrain('echo {{ .inputs.region }} {{ .inputs.hosts }} {{ .inputs.note }}') },
});

let server: TestServer;
let space: Awaited<ReturnType<TestServer['createSpace']>>;
let member: Awaited<ReturnType<typeof addUser>>;
let cmdb: Awaited<ReturnType<typeof startChoiceServer>>;

const source = (details = {}, more = {}) => ({
  name: 'cmdb',
  details: {
    ...{
      type: 'http',
      url: cmdb.url,
      path: { overridable: true },
      query: { overridable: true },
    },
    ...{ json_path: { value: '$.items[*].id' }, display_json_path: { value: '$.items[*].name' }, ...details },
  },
  ...more,
});
const allow = (allowed_targets: string[]) =>
  server.call('PUT', '/api/settings/webhooks', { allowed_targets });

beforeAll(async () => {
  [server, cmdb] = await Promise.all([startTestServer(), startChoiceServer()]);
  space = await server.createSpace({ 'blueprints/web.yaml': web });
  await server.call('POST', `${space.path}/catalog`, { blueprint_name: 'web', repository_name: 'assets' });
  member = await addUser(server, { [space.name]: 'Space Member' });
  await server.call('POST', '/api/input_sources', source({ headers: { Authorization: TOKEN } }));
  await allow(['127.0.0.1']);
});

afterAll(() => cmdb.close());

async function choicesOf(input: string, inputs: object, query = '') {
  const form = await member.call('POST', `${space.path}/input_forms${query}`, {
    blueprint_name: 'web',
    inputs,
  });
  return form.inputs.find(({ name }) => name === input).choices;
}

async function choicesWith(override: object) {
  const content = blueprint({ inputs: { x: from([override]) }, grains: { a: shellGrain('true') } });
  const body = { blueprint_name: 'x', base64_standalone_blueprint: btoa(content) };
  return (await server.call('POST', `${space.path}/input_forms`, body)).inputs[0].choices;
}

async function refusal(path: string, body: object) {
  const reply = await member.request('POST', path, body);
  expect(reply.status, reply.text).toBe(422);
  return reply.body.errors[0];
}

test('a form waits for the inputs that an override reads, and then lists the choices', async () => {
  expect(await choicesOf('region', {})).toMatchObject({ values: [], waits_for: ['cloud'] });
  expect((await choicesOf('region', { cloud: 'azure' })).values).toEqual([
    { value: 'westeurope', display_value: 'Netherlands' },
  ]);
  expect(cmdb.requests).toContainEqual({ url: '/regions/azure', authorization: TOKEN });
  const found = await choicesOf('hosts', {}, '?search_input=hosts&search=web');
  expect(found.values.map(({ value }) => value)).toEqual(['web1', 'web2']);
});

test("a member's text stays in its part of the request", async () => {
  await choicesOf(
    'region',
    { cloud: '/@x/a?b#c' },
    `?search_input=hosts&search=${encodeURIComponent('a&b=c')}`,
  );
  expect(cmdb.requests.map(({ url }) => url)).toEqual(
    expect.arrayContaining(['/regions/%2F%40x%2Fa%3Fb%23c', '/hosts?q=a%26b%3Dc']),
  );
  expect((await choicesOf('region', { cloud: '..' })).error.message).toContain('cannot be "." or ".."');
});

test('a launch and an update are checked against the choices, and a deployed value outlasts its source', async () => {
  const launch = (inputs: object) => ({
    blueprint_name: 'web',
    inputs: { cloud: 'aws', region: 'eu-west-1', ...inputs },
  });
  const environments = `${space.path}/environments`;
  expect((await refusal(environments, launch({ region: 'westeurope' }))).path).toBe('inputs.region');
  expect((await refusal(environments, launch({ hosts: ['web1', 'web9'] }))).path).toBe('inputs.hosts');
  const { id } = await member.call('POST', environments, launch({ hosts: ['web1', 'db1'], note: 'aws-1' }));
  const environment = member.environmentAt(space.path, id);
  await environment.settled();
  expect(await environment.log('a')).toContain('eu-west-1 ["web1","db1"] aws-1');

  const form = await member.call('POST', `${environment.path}/input_form`, { inputs: { cloud: 'azure' } });
  expect(form.inputs[1]).toMatchObject({
    depends_on: ['cloud'],
    choices: { values: [{ value: 'westeurope' }] },
  });
  const update = (inputs: object) => refusal(`${environment.path}/operations`, { kind: 'update', inputs });
  expect((await update({ cloud: 'azure' })).hint).toBe('Start with azure-.');
  expect((await update({ cloud: 'azure', note: 'azure-1' })).path).toBe('inputs.region');

  await allow([]);
  const asked = cmdb.requests.length;
  expect((await update({ region: 'us-east-1' })).message).toContain('no public address');
  const kept = await environment.operate({
    kind: 'update',
    inputs: { cloud: 'aws', region: 'eu-west-1', note: 'aws-2' },
  });
  expect(kept.status).toBe('succeeded');
  expect(cmdb.requests).toHaveLength(asked);
  await allow(['127.0.0.1']);
});

test.each([
  [{ path: '/huge' }, 'over the limit of 2 MiB'],
  [{ path: '/moved' }, 'answered 302'],
  [{ path: '/locked' }, 'answered 401'],
  [{ json_path: '$' }, 'lets no blueprint override "json_path"'],
])('%j gives an error that does not hold the credential', async (override, cause) => {
  const { error } = await choicesWith(override);
  expect(error.message).toContain(cause);
  expect(JSON.stringify(error)).not.toContain('the-token');
});

test('a source that is too slow gives an error that does not hold the credential', async () => {
  await server.call('PUT', '/api/input_sources/cmdb', source({ timeout_seconds: 1 }));
  onTestFinished(() => server.call('PUT', '/api/input_sources/cmdb', source()));
  const { error } = await choicesWith({ path: '/slow' });
  expect(error.message).toContain('did not answer in 1 s');
  expect(JSON.stringify(error)).not.toContain('the-token');
});

test('the credential is not shown, stored as text, or sent to another host', async () => {
  expect((await choicesWith({ path: '/echo' })).values).toEqual([{ value: 'fine', display_value: 'fine' }]);
  const shown = await server.call('GET', '/api/input_sources/cmdb');
  expect(shown.details.header_names).toEqual(['Authorization']);
  expect(JSON.stringify([shown, await server.sql('SELECT * FROM input_sources')])).not.toContain('the-token');
  const moved = await server.request(
    'PUT',
    '/api/input_sources/cmdb',
    source({ url: cmdb.url.replace('http', 'https') }),
  );
  expect(moved.body.errors[0].code).toBe('headers_required');
});

test('a space that is not allowed gets no choices, and a source can be removed', async () => {
  await server.call(
    'PUT',
    '/api/input_sources/cmdb',
    source({}, { allowed_spaces: { specific_spaces: [] } }),
  );
  expect((await choicesOf('region', { cloud: 'aws' })).error.message).toContain('no such source');
  expect((await server.call('GET', '/api/input_sources'))[0].details.header_names).toEqual(['Authorization']);
  await server.call('DELETE', '/api/input_sources/cmdb');
  expect(await server.call('GET', '/api/input_sources')).toEqual([]);
});
