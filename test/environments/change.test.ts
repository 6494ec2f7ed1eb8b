import { beforeAll, expect, test } from 'vitest';
import { blueprint, grainStates, nestedGrain } from '../support/client.ts';
import { startTestServer, type TestServer } from '../support/server.ts';
import { echo, standInFor } from '../support/stand-in.ts';
import { failing, grain } from './live.ts';

const files = {
  'blueprints/six.yaml': blueprint({
    inputs: { size: { default: 'small', 'allowed-values': ['small', 'large'] }, note: { default: 'first' } },
    outputs: { size: { value: '{{ .grains.app.outputs.size }}' }, note: { value: '{{ .inputs.note }}' } },
    grains: {
      net: grain({ at: '{{ "now" | date: "%s%L" }}' }),
      db: grain({ size: '{{ .inputs.size }}', host: 'db' }, 'net'),
      cache: grain({}, 'net'),
      app: grain({ size: '{{ .grains.db.outputs.size }}' }, 'db, cache'),
      backup: grain({ host: '{{ .grains.db.outputs.host }}', at: '{{ "now" | date: "%s%L" }}' }, 'db'),
      dns: grain({}, 'app'),
    },
  }),
  'blueprints/nested.yaml': blueprint({
    inputs: { part: { default: 'part' }, user: { default: 'first' }, wanted: { default: 'true' } },
    grains: {
      part: nestedGrain('{{ .inputs.part }}', {
        user: '{{ .inputs.user }}',
        password: '{{ .params.password }}',
      }),
      extra: { ...grain(), when: '{{ .inputs.wanted }}' },
    },
  }),
  ...Object.fromEntries(
    ['part', 'other'].map((name) => [
      `blueprints/${name}.yaml`,
      blueprint({
        inputs: { user: null, password: null },
        grains: {
          login: grain({ user: '{{ .inputs.user }}', password: '{{ .inputs.password }}' }),
          fixed: grain(),
        },
      }),
    ]),
  ),
  'blueprints/smaller.yaml': blueprint({
    inputs: { user: null, password: null },
    grains: { fixed: grain() },
  }),
  'site.yaml': '',
};

let server: TestServer;
let agent: ReturnType<typeof standInFor>;
beforeAll(async () => {
  server = await startTestServer({ concurrency: 0 });
  agent = standInFor(server);
});

async function deploy(name: string, inputs = {}, handle = echo) {
  const space = await server.createSpace(files);
  const password = { name: 'password', value: 'old-password', sensitive: true };
  await server.call('POST', `${space.path}/settings/parameters`, password);
  const environment = await space.launch(name, inputs);
  await agent.work(environment, handle);
  return {
    space,
    environment,
    status: async () => (await environment.details()).computed_status,
    update: (body: object) => server.request('POST', `${environment.path}/update_v2`, body),
    reconcile: (body = {}) => server.request('POST', `${environment.path}/reconcile`, body),
  };
}

test('changing one input reruns the grain that reads it and those that its new outputs change, and no others', async () => {
  const { environment, status, update } = await deploy('six');
  expect((await update({ inputs: { size: 'large' } })).status).toBe(200);
  expect(await status()).toBe('Updating');
  expect(await agent.work(environment)).toEqual(['deploy db', 'deploy app']);
  expect([await status(), await environment.outputs()]).toEqual(['Active', { size: 'large', note: 'first' }]);

  await update({ inputs: { size: 'large', note: 'second' } });
  expect(await agent.work(environment)).toEqual([]);
  expect([await status(), await environment.outputs()]).toEqual([
    'Active',
    { size: 'large', note: 'second' },
  ]);
});

test('a reconcile retries what failed and what it blocked, or any named grain', async () => {
  const { environment, status, reconcile, update } = await deploy('six', {}, failing('cache'));
  expect((await reconcile({ grain_paths: ['app'] })).body.errors[0].code).toBe('grain_blocked');
  // An update reaches the failed grain, which renders as before and so is not run unasked.
  await update({ grains: [{ path: 'net', inputs: { extra: 1 } }] });
  expect(await agent.work(environment)).toEqual(['deploy net']);
  expect(grainStates(await environment.details())).toMatchObject({
    cache: 'Failed',
    app: 'Blocked',
    backup: 'Deployed',
  });

  await reconcile();
  expect(await agent.work(environment)).toEqual(['deploy cache', 'deploy app', 'deploy dns']);
  expect([await status(), (await environment.details()).state.errors]).toEqual(['Active', []]);
  await reconcile({ grain_ids: [(await environment.details()).state.grains[1].id] });
  expect(await agent.work(environment)).toEqual(['deploy db']);
});

test('a rerun that fails keeps the earlier outputs for teardown, which still reaches the grains that it blocked', async () => {
  const { environment, reconcile } = await deploy('six');
  await reconcile({ grain_paths: ['db'] });
  await agent.work(environment, failing('db'));
  await server.call('DELETE', environment.path);
  expect(await agent.work(environment)).toHaveLength(6);
  expect((await environment.details()).computed_status).toBe('Ended');
});

test("a grain moves to another commit or to its branch's newest, and the others stay", async () => {
  const { space, environment, update } = await deploy('six');
  const commits = async () =>
    Object.fromEntries(
      (await environment.details()).state.grains.map(({ path, sources }) => [path, sources[0].commit]),
    );
  const first = await space.repository.head();
  await space.repository.commit({ 'site.yaml': '# mended' });
  const second = await space.repository.head();

  await update({ grains: [{ path: 'cache' }] });
  expect(await agent.work(environment)).toEqual(['deploy cache']);
  expect(await commits()).toMatchObject({ net: first, cache: second });
  await update({ grains: [{ path: 'cache', commit_hash: second }] });
  expect(await agent.work(environment)).toEqual([]);
  await server.call('PUT', `${environment.path}/update_env`, { grains: [{ path: 'cache', commit: first }] });
  expect(await agent.work(environment)).toEqual(['deploy cache']);
  expect(await commits()).toMatchObject({ cache: first });
});

test('a refused or conflicting change changes nothing', async () => {
  const { environment, update, reconcile } = await deploy('nested');
  const before = await environment.details();
  const refusals = {
    unknown_input: { inputs: { uesr: 'x' } },
    grain_not_found: { inputs: { user: 'x' }, grains: [{ path: 'extr' }] },
    ref_not_found: { grains: [{ path: 'extra', branch: 'nowhere' }] },
    no_source: { grains: [{ path: 'part', branch: 'main' }] },
    graph_changed: { inputs: { part: 'smaller' } },
    condition_changed: { inputs: { wanted: 'false' } },
    unsafe_value: { grains: [{ path: 'extra', inputs: { ansible_ssh_common_args: 'x' } }] },
    invalid_request: {},
  };
  for (const [code, body] of Object.entries(refusals))
    expect((await update(body)).body.errors[0].code).toBe(code);
  expect(await environment.details()).toEqual(before);

  const racing = await Promise.all([
    update({ inputs: { user: 'a' } }),
    update({ inputs: { user: 'b' } }),
    reconcile({ grain_paths: ['extra'] }),
  ]);
  expect(racing.map(({ status }) => status).sort()).toEqual([200, 409, 409]);
  await server.call('DELETE', environment.path);
  await agent.work(environment);
  expect([(await update({ inputs: { user: 'c' } })).status, (await reconcile()).status]).toEqual([409, 409]);
});

test('a change reaches into a nested blueprint, and a condition that comes true deploys its grain', async () => {
  const { environment, update, reconcile } = await deploy('nested', { wanted: 'false' });
  await update({ inputs: { user: 'second', wanted: 'true' } });
  expect((await agent.work(environment)).sort()).toEqual(['deploy extra', 'deploy part/login']);
  await reconcile({ grain_paths: ['part'] });
  expect(await agent.work(environment)).toEqual(['deploy part/login', 'deploy part/fixed']);
  expect(new Set(Object.values(grainStates(await environment.details())))).toEqual(new Set(['Deployed']));
});

test('after a failed teardown, the next one reads rotated secrets and updated inputs, and nothing is deployed', async () => {
  const { space, environment, status, update } = await deploy('nested');
  await server.call('DELETE', environment.path);
  await agent.work(environment, failing('part/login'));
  await server.call('PUT', `${space.path}/settings/parameters/password`, { value: 'new-password' });
  await update({ inputs: { user: 'second' } });
  expect([await agent.work(environment), await status()]).toEqual([[], 'Terminating Failed']);

  await server.call('DELETE', environment.path);
  const seen = [];
  await agent.work(environment, (run) => void seen.push(echo(run).outputs));
  expect([seen, await status()]).toEqual([[{ user: 'second', password: 'new-password' }], 'Ended']);
});

async function tearDown(environment: Awaited<ReturnType<typeof deploy>>['environment'], fails = '') {
  const seen = {};
  await server.call('DELETE', environment.path);
  await agent.work(environment, (run) => {
    seen[run.grain] = echo(run).outputs;
    return failing(fails)(run);
  });
  return seen;
}

test('teardown gets the inputs of the last deploy that began, until an update corrects them', async () => {
  const { environment, update } = await deploy('six');
  await update({ grains: [{ path: 'db', inputs: { host: 'moved' } }] });
  await agent.work(environment);
  const unrun = {
    inputs: { size: 'large' },
    grains: ['db', 'dns'].map((path) => ({ path, inputs: { host: 'never' } })),
  };
  await update(unrun);
  const queued = (await environment.runs()).find(({ status }) => status === 'queued');
  await server.call('POST', `${environment.path}/runs/${queued.id}/cancel`);
  // This reaches the cancelled grain, which renders as before.
  await update({ grains: [{ path: 'net', inputs: { extra: 1 } }] });
  expect(await agent.work(environment)).toEqual(['deploy net']);

  const { db, dns } = await tearDown(environment, 'db');
  expect([db, dns]).toEqual([{ size: 'small', host: 'moved' }, {}]);
  await update({ inputs: { size: 'large' } });
  expect((await tearDown(environment, 'db')).db).toEqual({ size: 'large', host: 'moved' });
  await update({ grains: [{ path: 'db', inputs: { host: 'mended' } }] });
  expect((await tearDown(environment)).db).toEqual({ size: 'large', host: 'mended' });
});

test('ending during an update destroys no grain that it had yet to deploy, and a correction can be taken back', async () => {
  const { environment, update } = await deploy('nested', { wanted: 'false' });
  await update({ inputs: { user: 'second', wanted: 'true' } });
  const login = { user: 'first', password: 'old-password' };
  expect(await tearDown(environment, 'part/login')).toEqual({ 'part/login': login, 'part/fixed': {} });
  await update({ inputs: { user: 'third' } });
  await update({ inputs: { user: 'second' } });
  expect(await tearDown(environment)).toEqual({ 'part/login': { ...login, user: 'second' } });
});
