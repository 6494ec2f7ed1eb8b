import { beforeAll, expect, test } from 'vitest';
import { ansibleGrain, blueprint, grainStates, nestedGrain } from '../support/client.ts';
import { startTestServer, type TestServer } from '../support/server.ts';
import { echo, standInFor } from '../support/stand-in.ts';
import { FAILURE, grain } from './live.ts';

const approvals = [{ name: 'change', channels: [] }];
const shop = (gated?: 'db' | 'app') =>
  blueprint({
    inputs: { size: { default: 'small' }, password: { sensitive: true, default: 'first-password' } },
    outputs: { size: { value: '{{ .grains.app.outputs.size }}' }, asked: { value: '{{ .inputs.size }}' } },
    grains: Object.fromEntries(
      Object.entries({
        db: grain({ size: '{{ .inputs.size }}' }),
        app: grain({ size: '{{ .grains.db.outputs.size }}' }, 'db'),
        aside: grain(),
      }).map(([name, definition]) => [name, name === gated ? { ...definition, approvals } : definition]),
    ),
  });

let server: TestServer;
let agent: ReturnType<typeof standInFor>;
beforeAll(async () => {
  server = await startTestServer({ concurrency: 0 });
  agent = standInFor(server);
});

async function deploy(gated?: 'db' | 'app') {
  const space = await server.createSpace({ 'blueprints/shop.yaml': shop(gated), 'site.yaml': '' });
  const environment = await space.launch('shop');
  const { path } = environment;
  async function decide(decision: string) {
    const { id } = (await server.call('GET', `${path}/approvals`)).approvals.at(-1);
    await server.call('POST', `${path}/approvals/${id}`, { decision });
  }
  await agent.work(environment);
  if (gated) await decide('approve').then(() => agent.work(environment));
  return {
    ...{ space, environment, decide },
    update: async (body: object) => (await server.call('POST', `${path}/update_v2`, body)).operation_id,
    operation: (id: string) => server.call('GET', `${path}/operations/${id}`),
    operations: async (query = '') => (await server.call('GET', `${path}/operations${query}`)).operations,
    /** All that the environment shows of what is deployed. */
    async shown() {
      const { computed_status, definition, state } = await environment.details();
      const grains = state.grains.map(({ path, inputs, sources, state }) => [
        path,
        inputs,
        sources,
        state.current_state,
      ]);
      return {
        computed_status,
        definition,
        grains,
        errors: state.errors,
        outputs: await environment.outputs(),
      };
    },
  };
}

async function teardownInputs(environment) {
  const given = {};
  await server.call('DELETE', environment.path);
  await agent.work(environment, (run) => void (given[run.grain] = run.spec.job.steps[0].inputs));
  return given;
}

test.each(['denied', 'cancelled while queued'])(
  'an update that is %s leaves the environment as deployed',
  async (how) => {
    const { space, environment, decide, update, operation, shown } = await deploy(
      how === 'denied' ? 'db' : undefined,
    );
    const commit = await space.repository.commit({ 'site.yaml': '# changed' });
    const before = await shown();
    const id = await update({ inputs: { size: 'large' }, grains: [{ path: 'db', commit }] });
    expect(await operation(id)).toMatchObject({ status: how === 'denied' ? 'awaiting' : 'running' });

    if (how === 'denied') await decide('deny');
    else await server.call('POST', `${environment.path}/runs/${(await environment.runs()).at(-1).id}/cancel`);
    expect(before.computed_status).toBe('Active');
    expect(await shown()).toEqual(before);
    expect(await operation(id)).toMatchObject({
      status: how === 'denied' ? 'failed' : 'cancelled',
      errors: [{ path: 'db', code: how === 'denied' ? 'approval_denied' : 'cancelled' }],
    });

    // Nothing of it comes along with the next update, or with teardown.
    await update({ inputs: { password: 'second-password' } });
    expect(await agent.work(environment)).toEqual([]);
    expect(await teardownInputs(environment)).toEqual({
      db: { size: 'small' },
      app: { size: 'small' },
      aside: {},
    });
  },
);

test('a denied update can be asked for again', async () => {
  const { environment, decide, update } = await deploy('db');
  for (const decision of ['deny', 'approve']) {
    await update({ inputs: { size: 'large' } });
    await decide(decision);
  }
  expect(await agent.work(environment)).toEqual(['deploy db', 'deploy app']);
  expect(await environment.outputs()).toEqual({ size: 'large', asked: 'large' });
});

test('a denial after another grain has changed is an error, and leaves the denied grain as it was', async () => {
  const { environment, decide, update, shown } = await deploy('app');
  const before = await shown();
  await update({ inputs: { size: 'large' } });
  expect(await agent.work(environment)).toEqual(['deploy db']);
  await decide('deny');
  const after = await shown();
  expect(after).toMatchObject({
    computed_status: 'Active With Error',
    errors: [{ code: 'approval_denied' }],
  });
  expect([after.grains[1], after.outputs.size]).toEqual([before.grains[1], 'small']);

  await server.call('POST', `${environment.path}/reconcile`, {});
  await decide('deny');
  expect((await shown()).computed_status).toBe('Active With Error');
  await server.call('POST', `${environment.path}/reconcile`, {});
  await decide('approve');
  expect(await agent.work(environment)).toEqual(['deploy app']);
  expect(await shown()).toMatchObject({ computed_status: 'Active', outputs: { size: 'large' } });
});

test('each request is an operation, with who asked, what changed and which runs it had', async () => {
  const { space, environment, update, operation, operations } = await deploy();
  const updated = await update({ inputs: { size: 'large', password: 'second-password' } });
  await agent.work(environment, (run) => (run.grain === 'app' ? FAILURE : echo(run)));
  const reconciled = (await server.call('POST', `${environment.path}/reconcile`, {})).operation_id;
  await agent.work(environment);
  const ended = (await server.call('DELETE', environment.path)).operation_id;
  expect((await server.call('DELETE', environment.path)).operation_id).toBe(ended);
  await agent.work(environment);

  const all = await operations();
  const commit = await space.repository.head();
  expect(all).toMatchObject([
    { id: ended, kind: 'end', status: 'succeeded', revision: 2, inputs: [] },
    { id: reconciled, kind: 'reconcile', status: 'succeeded', revision: 2, errors: [] },
    {
      ...{ id: updated, kind: 'update', status: 'failed', revision: 2, errors: [{ path: 'app' }] },
      commit: { before: commit, after: commit },
      inputs: [{ name: 'size', before: 'small', after: 'large' }, { name: 'password' }],
    },
    {
      kind: 'launch',
      status: 'succeeded',
      revision: 1,
      trigger: 'token',
      commit: { before: null, after: commit },
    },
  ]);
  expect(JSON.stringify(all)).not.toContain('-password');
  expect(await operations('?skip=1&take=1')).toEqual([all[1]]);

  const actions = async (id: string) =>
    (await operation(id)).grains.map(({ path, action }) => `${action} ${path}`);
  expect(await actions(all[3].id)).toEqual(['add db', 'add app', 'add aside']);
  expect(await actions(updated)).toEqual(['change db', 'change app']);
  expect(await actions(ended)).toEqual(['remove db', 'remove app', 'remove aside']);
  const runs = await environment.runs();
  expect(all.map(({ id }) => runs.filter((run) => run.operation_id === id).length)).toEqual([3, 1, 2, 3]);

  const other = await space.launch('shop');
  expect((await server.request('GET', `${other.path}/operations/${updated}`)).status).toBe(404);
});

test('an end waits for the update that it cancels, and ?wait answers once it has finished', async () => {
  const { environment, update, operation } = await deploy();
  const updated = await update({ inputs: { size: 'large' } });
  const run = await agent.claim((await environment.runs()).at(-1).id);
  const ended = (await server.call('DELETE', environment.path)).operation_id;
  expect(await operation(ended)).toMatchObject({ status: 'queued', started_at: null });
  const waiting = operation(`${ended}?wait=100`);

  await run.api.finish({ status: 'cancelled' });
  await agent.work(environment);
  expect([(await operation(updated)).status, (await waiting).status]).toEqual(['cancelled', 'succeeded']);
  expect(Object.values(grainStates(await environment.details()))).toEqual(Array(3).fill('Terminated'));
});

test('a large value is stored once, however many grains read it', async () => {
  const readers = Array.from({ length: 10 }, (_, index) => [
    `g${index}`,
    grain({ text: '{{ .inputs.text }}' }),
  ]);
  const space = await server.createSpace({
    'blueprints/wide.yaml': blueprint({ inputs: { text: null }, grains: Object.fromEntries(readers) }),
    'site.yaml': '',
  });
  const text = 'x'.repeat(100_000);
  const environment = await space.launch('wide', { text });
  const [{ size }] = await server.sql(`
    SELECT sum(length(row))::int AS size FROM (
      SELECT r::text FROM runs r UNION ALL SELECT s::text FROM operation_steps s
      UNION ALL SELECT g::text FROM grains g UNION ALL SELECT v::text FROM large_values v) rows (row)
    WHERE row LIKE '%${environment.id}%' OR row LIKE '%${(await environment.runs())[0].operation_id}%'`);
  expect(size).toBeLessThan(2 * text.length);
  await agent.work(environment, () => undefined);
  expect(Object.values(await teardownInputs(environment))).toEqual(Array(10).fill({ text }));
});

test('a grain stays with the fallback agent that deployed it when the agent that it names appears', async () => {
  const spec = { agent: { name: 'late' }, 'on-destroy': { source: { path: 'site.yaml' } } };
  const files = {
    'blueprints/one.yaml': blueprint({ grains: { a: ansibleGrain('site.yaml', spec) } }),
    'site.yaml': '',
  };
  const space = await server.createSpace(files, { fallback_agent: 'default' });
  const environment = await space.launch('one');
  await agent.work(environment, () => undefined);
  await server.sql("INSERT INTO agents (name) VALUES ('late')");
  await teardownInputs(environment);
  expect(await environment.runs()).toMatchObject([
    { agent: 'default' },
    { phase: 'destroy', agent: 'default' },
  ]);
  expect(await (await space.launch('one')).runs()).toMatchObject([{ agent: 'late' }]);
});

test('a branch that is a secret is not stored as text', async () => {
  const source = { path: 'site.yaml', branch: '{{ .inputs.branch }}' };
  const inputs = { branch: { sensitive: true } };
  const space = await server.createSpace({
    'blueprints/one.yaml': blueprint({ inputs, grains: { a: ansibleGrain('', { source }) } }),
    'site.yaml': '',
  });
  await space.repository.git('branch', 'canary-branch');
  const environment = await space.launch('one', { branch: 'canary-branch' });
  await agent.work(environment, () => undefined);
  await server.call('POST', `${environment.path}/update_v2`, { grains: [{ path: 'a' }] });
  expect(await environment.settled()).toMatchObject({ computed_status: 'Active' });
  expect(JSON.stringify(await server.sql('SELECT * FROM pins, grains'))).not.toContain('canary');
});

/** `first` and `aside` need no approval, and `last` does. With `nested`, `last` is inside the blueprint `inner`. */
async function deployPartly({ nested = false, sensitive = false, value = '{{ .inputs.x }}' } = {}) {
  const last = { ...grain({ x: '{{ .inputs.x }}' }, nested ? undefined : 'first'), approvals };
  const space = await server.createSpace({
    'blueprints/partly.yaml': blueprint({
      inputs: { x: { default: 'x-first', sensitive }, y: { default: 'works' } },
      outputs: nested ? {} : { x: { value: '{{ .grains.last.outputs.x }}' } },
      grains: {
        first: grain({ y: '{{ .inputs.y }}' }),
        aside: grain({ x: '{{ .inputs.x }}' }),
        ...(nested ? { inner: nestedGrain('inner', { x: value }) } : { last }),
      },
    }),
    'blueprints/inner.yaml': blueprint({ inputs: { x: null }, grains: { last } }),
    'site.yaml': '',
  });
  const secret = { name: 'secret', value: 'old-secret', sensitive: true };
  await server.call('POST', `${space.path}/settings/parameters`, secret);
  const environment = await space.launch('partly');
  const { path } = environment;
  const work = () =>
    agent.work(environment, (run) => (run.spec.job.steps[0].inputs.y === 'fails' ? FAILURE : echo(run)));
  /** Works until all is done, and gives the newest operation. */
  async function settle(decision?: string) {
    await work();
    const approval = (await server.call('GET', `${path}/approvals`)).approvals.find(
      ({ status }) => status === 'pending',
    );
    expect(approval !== undefined).toBe(decision !== undefined);
    if (approval) await server.call('POST', `${path}/approvals/${approval.id}`, { decision }).then(work);
    return (await server.call('GET', `${path}/operations`)).operations[0];
  }
  await settle('approve');
  return {
    environment,
    update: (inputs: object, decision?: string) =>
      server.call('POST', `${path}/update_v2`, { inputs }).then(() => settle(decision)),
    rotate: () =>
      server.call('PUT', `${space.path}/settings/parameters/secret`, { ...secret, value: 'new-secret' }),
  };
}

test.each([
  ['{{ .inputs.x }}', 'x-first'],
  ['{{ .params.secret }}', 'new-secret'],
  ['{{ .inputs.x }} {{ .params.secret }}', 'x-first old-secret'],
])('a nested grain that is given %s is torn down with %s after a denied update', async (value, expected) => {
  const { environment, update, rotate } = await deployPartly({ nested: true, sensitive: true, value });
  await rotate();
  await update({ x: 'x-denied' }, value.includes('inputs') ? 'deny' : undefined);
  expect((await teardownInputs(environment))['inner/last']).toEqual({ x: expected });
});

test('a correction reaches a nested grain that was denied the same value', async () => {
  const { environment, update } = await deployPartly({ nested: true });
  await update({ x: 'x-second' }, 'deny');
  await server.call('DELETE', environment.path);
  await agent.work(environment, (run) => (run.grain === 'inner/last' ? FAILURE : undefined));
  await update({ x: 'x-second' });
  expect(await teardownInputs(environment)).toEqual({ 'inner/last': { x: 'x-second' } });
});

test('a grain that was blocked for a while still counts as deployed', async () => {
  const { environment, update } = await deployPartly();
  await update({ y: 'fails' });
  expect(await update({ x: 'x-second' })).toMatchObject({
    status: 'failed',
    errors: [{ code: 'grain_blocked', path: 'first' }],
  });
  await update({ y: 'works' }, 'deny');
  expect([grainStates(await environment.details()).last, await environment.outputs()]).toEqual([
    'Deployed',
    { x: 'x-first' },
  ]);

  await update({ y: 'fails' });
  expect(await update({ x: 'x-first', y: 'works' })).toMatchObject({ status: 'succeeded' });
  expect((await environment.details()).computed_status).toBe('Active');
});

test('an update that was partly denied asks again when it is repeated', async () => {
  const { environment, update } = await deployPartly();
  expect(await update({ x: 'x-second' }, 'deny')).toMatchObject({ status: 'failed' });
  expect(await update({ x: 'x-second' }, 'approve')).toMatchObject({ status: 'succeeded' });
  expect(await environment.outputs()).toEqual({ x: 'x-second' });
});

test('a grain can move to another branch at the same commit, and the history says so', async () => {
  const { space, environment, update, operation } = await deploy();
  const branches = async () =>
    (await environment.details()).state.grains.map(({ sources }) => sources[0].branch);
  for (const branch of ['dev', 'next']) {
    await space.repository.git('branch', branch);
    const id = await update({ grains: [{ path: 'db', branch }] });
    await agent.work(environment);
    expect(await branches()).toEqual([branch, 'main', 'main']);
    expect((await operation(id)).options).toEqual({
      grains: [{ path: 'db', commit: await space.repository.head(), inputs: [] }],
    });
  }
});

test('a plan whose run was cancelled too late asks nobody, and no plan outlasts its operation', async () => {
  const vm = { kind: 'terraform', spec: { source: { path: 'module' }, 'auto-approve': false } };
  const space = await server.createSpace({
    'blueprints/vm.yaml': blueprint({ grains: { vm } }),
    'module/main.tf': '',
  });
  const environment = await space.launch('vm');
  const run = await agent.claim((await environment.runs())[0].id);
  await server.call('POST', `${environment.path}/runs/${run.id}/cancel`);
  await agent.finish(run, { plan: { summary: 'One to add.', saved: 'the plan' } });
  expect(await environment.details()).toMatchObject({
    computed_status: 'Active With Error',
    state: { errors: [{ code: 'cancelled' }] },
  });
  expect(await server.sql('SELECT FROM runs WHERE plan IS NOT NULL')).toEqual([]);
});
