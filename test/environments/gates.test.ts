import { beforeAll, expect, test } from 'vitest';
import { ansibleGrain, blueprint, grainStates, nestedGrain } from '../support/client.ts';
import { startTestServer, type TestServer } from '../support/server.ts';
import { standInFor } from '../support/stand-in.ts';

const grain = (beside = {}, inputs = {}) => ({
  ...ansibleGrain('site.yaml', { inputs, 'on-destroy': { source: { path: 'site.yaml' } } }),
  ...beside,
});
const approvals = [
  {
    name: 'change',
    message: 'Size {{ .inputs.size }}, key {{ .inputs.key }}',
    channels: [{ type: 'user', users: ['ops@example.com'] }],
  },
  { name: 'budget', channels: [{ type: 'group', groups: 'finance, leads' }] },
];

let server: TestServer;
let agent: ReturnType<typeof standInFor>;
let space: Awaited<ReturnType<TestServer['createSpace']>>;
beforeAll(async () => {
  server = await startTestServer({ concurrency: 0 });
  agent = standInFor(server);
  space = await server.createSpace({
    'blueprints/optional.yaml': blueprint({
      inputs: { cache: { default: 'no' } },
      outputs: { seen: { value: '{{ .grains.app.outputs }}' } },
      grains: {
        base: grain({}, { ready: ' TRUE ' }),
        cache: grain(
          { 'depends-on': 'base', when: '{% if .inputs.cache == "yes" %} true {% else %} false {% endif %}' },
          { host: 'redis' },
        ),
        part: { ...nestedGrain('part', {}, 'cache'), when: '{{ .grains.cache.is_active }}' },
        app: grain(
          { 'depends-on': 'part', when: '{{ .grains.base.outputs.ready }}' },
          { cache: '<{{ .grains.cache.outputs.host }}>', active: '{{ .grains.part.is_active }}' },
        ),
      },
    }),
    'blueprints/part.yaml': blueprint({ grains: { inner: grain() } }),
    'blueprints/unclear.yaml': blueprint({
      inputs: { go: null },
      grains: { a: grain({ when: '{{ .inputs.go }}' }) },
    }),
    'blueprints/gated.yaml': blueprint({
      inputs: { size: { default: 'big' }, key: { sensitive: true, default: 'hush-hush' } },
      grains: { gated: grain({ approvals }), after: grain({ 'depends-on': 'gated' }), aside: grain() },
    }),
    'blueprints/older.yaml': blueprint({
      grains: { part: { ...nestedGrain('part'), condition: [{ type: 'approval', channels: [] }] } },
    }),
    'site.yaml': '',
  });
});

const approvalsOf = async (environment) =>
  (await server.call('GET', `${environment.path}/approvals`)).approvals;
const decide = (environment, { id }, decision: string, comment?: string) =>
  server.request('POST', `${environment.path}/approvals/${id}`, { decision, comment });

test("a skipped grain's dependents still run, read its outputs as empty with a warning, and keep their order in teardown", async () => {
  const environment = await space.launch('optional');
  expect(await agent.work(environment)).toEqual(['deploy base', 'deploy app']);
  const details = await environment.details();
  expect(grainStates(details)).toEqual({
    base: 'Deployed',
    cache: 'Skipped',
    part: 'Skipped',
    'part/inner': 'Skipped',
    app: 'Deployed',
  });
  expect(details.state.warnings).toMatchObject([{ code: 'skipped_output', path: 'app' }]);
  expect(await environment.outputs()).toEqual({ seen: { cache: '<>', active: false } });

  await server.call('DELETE', environment.path);
  expect((await environment.runs()).filter(({ status }) => status === 'queued')).toHaveLength(1);
  expect(await agent.work(environment)).toEqual(['destroy app', 'destroy base']);
});

test('a condition that holds runs the grain, and one that is neither true nor false is refused', async () => {
  expect(await agent.work(await space.launch('optional', { cache: 'yes' }))).toHaveLength(4);
  expect(
    await server.request('POST', `${space.path}/environments`, {
      blueprint_name: 'unclear',
      inputs: { go: 'yes' },
    }),
  ).toMatchObject({
    status: 422,
    body: { errors: [{ code: 'invalid_condition', message: expect.stringContaining('"yes"') }] },
  });
});

test('a grain waits, across a restart and with no run, until all its approvals are given', async () => {
  const environment = await space.launch('gated');
  expect(await agent.work(environment)).toEqual(['deploy aside']);
  await server.restart();
  const details = await environment.settled();
  expect([details.computed_status, grainStates(details).gated]).toEqual(['Awaiting', 'Awaiting']);
  const listed = async (status: string) =>
    (await server.call('GET', `${space.path}/environments/v2?status=${status}`)).environment_list.map(
      ({ id }) => id,
    );
  expect([await listed('Awaiting'), await listed('Launching')]).toEqual([[environment.id], []]);
  const [budget, change] = await approvalsOf(environment);
  expect([budget.groups, change.users, change.message]).toEqual([
    ['finance', 'leads'],
    ['ops@example.com'],
    'Size big, key ******',
  ]);

  expect((await decide(environment, budget, 'approve', 'Fine')).body).toMatchObject({
    status: 'approved',
    decided_by: 'admin@localhost',
    decided_at: expect.any(String),
    comment: 'Fine',
  });
  expect((await decide(environment, budget, 'deny')).status).toBe(409);
  expect(await agent.work(environment)).toEqual([]);
  await decide(environment, change, 'approve');
  expect((await environment.details()).computed_status).toBe('Launching');
  expect(await agent.work(environment)).toEqual(['deploy gated', 'deploy after']);
  expect((await environment.details()).computed_status).toBe('Active');
});

test('a denial fails the grain and withdraws its other approvals, and nothing of it is destroyed', async () => {
  const environment = await space.launch('gated');
  await agent.work(environment);
  await decide(environment, (await approvalsOf(environment))[0], 'deny', 'Too dear');

  const details = await environment.details();
  expect([details.computed_status, details.state.errors[0].message]).toEqual([
    'Active With Error',
    'Grain "gated": admin@localhost denied "budget": Too dear',
  ]);
  expect((await approvalsOf(environment)).map(({ status }) => status)).toEqual(['denied', 'cancelled']);
  await server.call('DELETE', environment.path);
  expect(await agent.work(environment)).toEqual(['destroy aside']);
});

test('ending an environment withdraws what it waits for', async () => {
  const environment = await space.launch('older');
  expect(grainStates(await environment.details())).toEqual({ part: 'Awaiting', 'part/inner': 'Pending' });
  expect((await environment.end()).computed_status).toBe('Ended');
  expect(await approvalsOf(environment)).toMatchObject([{ grain: 'part', status: 'cancelled' }]);
});

test('a plan shows order, commits and what is already known, and stores no environment', async () => {
  const count = () => server.sql('SELECT count(*) FROM environments');
  const before = await count();
  const plan = await server.call('POST', `${space.path}/plans`, {
    blueprint_name: 'optional',
    inputs: { cache: 'yes' },
  });
  const commit = await space.repository.head();

  expect(plan).toMatchObject({
    commit,
    order: [['base'], ['cache'], ['part/inner'], ['app']],
    outputs: [{ name: 'seen', value: '(known after app deploys)' }],
  });
  expect(plan.grains).toMatchObject([
    {
      path: 'base',
      will_run: 'yes',
      agent: 'default',
      sources: [{ store: 'assets', path: 'site.yaml', commit }],
    },
    { path: 'cache', will_run: 'yes', inputs: [{ name: 'host', value: 'redis' }] },
    { path: 'part', kind: 'blueprint', will_run: 'depends' },
    { path: 'part/inner', will_run: 'depends', depends_on: [] },
    { path: 'app', will_run: 'depends', inputs: [{ value: '(known after cache deploys)' }, {}] },
  ]);
  expect((await server.call('POST', `${space.path}/plans`, { blueprint_name: 'optional' })).order).toEqual([
    ['base'],
    ['app'],
  ]);
  const gated = await server.call('POST', `${space.path}/plans`, { blueprint_name: 'gated' });
  expect([gated.grains[0].approvals, gated.inputs[1].value]).toEqual([['change', 'budget'], '******']);
  expect(await count()).toEqual(before);
});
