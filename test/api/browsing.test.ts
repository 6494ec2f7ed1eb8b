import { expect, test } from 'vitest';
import { ansibleGrain, blueprint, playbook, shellGrain } from '../support/client.ts';
import { addUser } from '../support/people.ts';
import { startServerWithRoutes } from '../support/routes.ts';

const { server, routes } = await startServerWithRoutes();
const { call, request } = server;
const generic = (name: string, more = {}) => ({
  name,
  cloud_type: 'generic',
  credential_data: { env: { A: 'hunter22' } },
  ...more,
});

async function page(url: string) {
  const { status, text, body, headers } = await request('GET', url);
  expect(status, `${url}: ${text}`).toBe(200);
  return {
    items: Array.isArray(body) ? body : Object.values(body)[0],
    total: Number(headers.get('x-total-count') ?? NaN),
  };
}

test('every list that can be searched pages the same way', async () => {
  const app = blueprint({ grains: { a: shellGrain('true'), b: shellGrain('true') } });
  const space = await server.createSpace({
    'blueprints/a.yaml': app,
    'blueprints/b_b.yaml': app,
    'blueprints/bab.yaml': app,
  });
  const environment = await space.launch('a');
  await environment.settled();
  for (const name of ['one', 'two', 'three']) {
    await addUser(server, { [space.name]: 'Space Member' });
    await call('POST', '/api/groups', { name });
    await call('POST', `/api/long-token/${space.name}/longtoken?title=${name}`);
    await call('POST', `${space.path}/settings/parameters`, { name });
    await call('POST', `${space.path}/settings/credentialstore`, generic(name));
  }
  const webhook = await call('POST', `${space.path}/subscriptions`, {
    name: 'w',
    target: { web_hook: 'http://localhost:1' },
    event_types: [],
  });
  const params = {
    space: space.name,
    id: environment.id,
    run: (await environment.runs())[0].id,
    name: 'assets',
    repository: 'assets',
    blueprint: 'a',
    webhook,
  };
  const lists = routes.filter(({ method, schema }) => method === 'GET' && schema?.querystring?.shape?.search);
  expect(lists.length).toBeGreaterThanOrEqual(28);

  for (const route of lists.filter(({ url }) => !/(agents|export)$/.test(url))) {
    const url = route.url.replace(/:(\w+)/g, (_, name) => params[name]);
    const { items, total } = await page(url);
    expect(total, url).toBe(items.length);
    expect(await page(`${url}?skip=1&take=1`), url).toEqual({ items: items.slice(1, 2), total });
    expect(await page(`${url}?skip=5000`), url).toEqual({ items: [], total });
    expect(await page(`${url}?search=%25nothing`), url).toEqual({ items: [], total: 0 });
  }
  expect(await page(`${space.path}/blueprints?search=B_`)).toMatchObject({
    items: [{ name: 'b_b' }],
    total: 1,
  });
  expect(await page(`${space.path}/settings/parameters?search=T&take=1`)).toMatchObject({
    items: [{ name: 'three' }],
    total: 2,
  });
});

test('a space sees what it inherits and lacks, and an admin what depends on a thing', async () => {
  const grain = shellGrain('true {{ .params.Zone }}', { authentication: ['shared'] });
  const space = await server.createSpace({ 'blueprints/app.yaml': blueprint({ grains: { a: grain } }) });
  const developer = await addUser(server, { [space.name]: 'Space Developer' });
  const missing = async () =>
    (await developer.call('GET', `${space.path}/blueprints?check=true`))[0].missing
      .map(({ code }) => code)
      .sort();
  expect(await missing()).toEqual(['credential_not_found', 'parameter_not_found']);

  await call('POST', '/api/settings/parameters', { name: 'zone', value: 'a' });
  await call('POST', '/api/settings/parameters', { name: 'both', value: 'hunter22', sensitive: true });
  await call('POST', `${space.path}/settings/parameters`, { name: 'Both', value: 'own' });
  await call(
    'POST',
    '/api/settings/credentialstore',
    generic('shared', { allowed_space_names: [space.name, 'default'] }),
  );
  await call(
    'POST',
    '/api/settings/credentialstore',
    generic('theirs', { allowed_space_names: ['default'] }),
  );
  expect(await missing()).toEqual([]);
  expect(await developer.call('GET', `${space.path}/settings/parameters?inherited=true`)).toMatchObject([
    { value: 'own', inherited: false },
    { value: null, inherited: true, overridden: true },
    { value: 'a', inherited: true, overridden: false },
  ]);
  const inherited = await developer.call('GET', `${space.path}/settings/credentialstore?inherited=true`);
  expect(inherited).toMatchObject([{ name: 'shared', inherited: true, allowed_space_names: [space.name] }]);
  expect(inherited[0]).not.toHaveProperty('details');

  await call('POST', `${space.path}/catalog`, { blueprint_name: 'app' });
  await call('POST', '/api/groups', { name: 'team', users: [developer.email] });
  await (await space.launch('app', {}, { environment_name: 'live', owner_email: developer.email })).settled();
  const dependents = async (url: string) =>
    (await call('GET', `${url}/dependents`)).dependents.map(
      ({ type, effect, items }) => `${effect} ${type} ${items.map(({ name }) => name)}`,
    );
  const named = ['affected blueprint app', `affected space ${space.name}`];
  expect(await dependents('/api/settings/credentialstore/shared')).toEqual([
    'needs_force environment live',
    ...named,
  ]);
  expect(await dependents('/api/settings/parameters/ZONE')).toEqual(['affected environment live', ...named]);
  expect(await dependents('/api/settings/credentialstore/theirs')).toEqual([]);
  expect(await dependents(`${space.path}/repositories/assets`)).toEqual([
    'affected environment live',
    'removed publication app',
  ]);
  expect(await dependents(`/api/accounts/users/${developer.email}`)).toEqual([
    'affected environment live',
    `affected space ${space.name}`,
    'affected group team',
  ]);
  expect(await dependents('/api/groups/team')).toEqual([`affected user ${developer.email}`]);
  expect(await dependents(space.path)).toEqual([
    'blocks environment live',
    'removed repository assets',
    'removed parameter Both',
    `affected user ${developer.email}`,
  ]);
});

test("a duplicate name's error goes once the fix is synced", async () => {
  const app = blueprint({ grains: { a: shellGrain('true') } });
  const space = await server.createSpace({ 'blueprints/app.yaml': app, 'blueprints/more/app.yaml': app });
  const errors = async () =>
    (await call('GET', `${space.path}/blueprints`)).map(({ errors }) => errors.length);
  expect(await errors()).toEqual([1, 1]);
  await space.repository.commit({ 'blueprints/more/app.yaml': null });
  await call('POST', `${space.path}/repositories/assets/update`);
  expect(await errors()).toEqual([0]);
});

test('the history tells what can be rolled back to and what a check found, and lists find the latest runs and the failures', async () => {
  const space = await server.createSpace({
    'site.yaml': playbook(
      { name: 'Drifts', debug: { msg: 'x' }, changed_when: true },
      { name: 'Breaks', fail: { msg: 'no' }, when: "word == 'bad'" },
    ),
    'blueprints/app.yaml': blueprint({
      inputs: { word: { default: 'good' } },
      grains: {
        site: ansibleGrain('site.yaml', { inputs: { word: '{{ .inputs.word }}' } }),
        script: shellGrain('true', { destroy: 'false' }),
      },
    }),
  });
  const environment = await space.launch('app');
  const { path } = environment;
  await environment.settled();
  expect(await call('GET', `${path}/rollback`)).toMatchObject({ reason: { code: 'no_earlier_revision' } });
  expect(await environment.operate({ kind: 'drift_check' })).toMatchObject({
    drift_detected: true,
    grains: [
      { path: 'site', status: 'succeeded', action: 'change' },
      { path: 'script', status: 'skipped' },
    ],
  });
  const { last_event_id: seen } = await call('GET', path);
  expect(
    await call('GET', `/api/settings/environmentfeed?sandbox_id=${environment.id}&after=${seen}`),
  ).toEqual([]);

  await environment.operate({ kind: 'update', inputs: { word: 'bad' } });
  expect(await environment.operations()).toMatchObject([
    { revision: 2, is_current_revision: true, can_roll_back: false },
    { kind: 'drift_check', can_roll_back: false, drift_detected: true },
    { revision: 1, is_current_revision: false, can_roll_back: true },
  ]);
  expect(await call('GET', `${path}/rollback`)).toEqual({ revision: 1 });
  const { runs } = await call('GET', `${path}/runs?latest=true&order=desc`);
  expect(runs).toMatchObject([
    { grain: 'site', attempt: 2 },
    { grain: 'script', attempt: 1 },
  ]);
  expect((await page(`${path}/runs?phase=drift_check&grain=site`)).total).toBe(1);
  const tasks = `${path}/runs/${runs[0].id}/tasks`;
  expect(await page(`${tasks}?failures_first=true&take=1`)).toMatchObject({
    items: [{ task: 'Breaks' }],
    total: 2,
  });
  expect(await page(`${tasks}?status=ok&host=localhost&search=DRIFT`)).toMatchObject({
    items: [{ task: 'Drifts' }],
    total: 1,
  });

  await environment.end();
  expect(await call('GET', path)).toMatchObject({
    revision: 2,
    attention: { code: 'teardown_failed' },
    extension: { can_extend: false },
  });
});

test('waiting runs are listed with their reasons, for those who may see them', async () => {
  const space = await server.createSpace({
    'blueprints/app.yaml': blueprint({ grains: { a: shellGrain('true', { agent: { name: 'away' } }) } }),
  });
  await server.sql(`INSERT INTO agents (name) VALUES ('away')`);
  const { id } = await space.launch('app');
  const waiting = [
    { environment_id: id, space_name: space.name, grain: 'a', waiting: { code: 'agent_not_connected' } },
  ];
  expect(await call('GET', '/api/settings/waiting_runs?agent=away')).toMatchObject(waiting);
  expect(await call('GET', `${space.path}/waiting_runs`)).toMatchObject(waiting);
  expect(await call('GET', `${space.path}/waiting_runs?status=running`)).toEqual([]);
  const member = await addUser(server, { [space.name]: 'Space Member' });
  expect(await member.call('GET', `${space.path}/waiting_runs`)).toEqual([]);
  expect(await page('/api/settings/agents?search=AWA')).toMatchObject({
    items: [{ name: 'away' }],
    total: 1,
  });
});

test("the audit log names each entry's environment, and finds entries by that name", async () => {
  const space = await server.createSpace({
    'blueprints/app.yaml': blueprint({ grains: { a: shellGrain('true') } }),
  });
  await space.launch('app');
  await (await space.launch('app', {}, { environment_name: 'checkout' })).end();
  expect((await server.call('GET', `${space.path}/settings/audit?search=checkout`)).entries).toMatchObject([
    { action: 'endEnvironment', environment_name: 'checkout' },
    { action: 'launchEnvironment', environment_name: 'checkout' },
  ]);
});
