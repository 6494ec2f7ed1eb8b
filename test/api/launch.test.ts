import { beforeAll, expect, test } from 'vitest';
import { ansibleGrain, blueprint, playbook, shellGrain } from '../support/client.ts';
import { createRepository } from '../support/git.ts';
import { startTestServer, type TestServer } from '../support/server.ts';

const files = {
  'blueprints/app.yaml': blueprint({
    inputs: { size: { default: 'small', 'allowed-values': ['small', 'large'] }, host: { default: 'web' } },
    labels: [{ size: '{{ .inputs.size }}' }],
    grains: {
      app: ansibleGrain('site.yaml', {
        'inventory-file': { all: { hosts: { '{{ .inputs.host }}': null } } },
      }),
    },
  }),
  'blueprints/cycle.yaml': blueprint({
    grains: { a: ansibleGrain('site.yaml', {}, 'b'), b: ansibleGrain('site.yaml', {}, 'a') },
  }),
  'blueprints/elsewhere.yaml': blueprint({
    grains: { a: ansibleGrain('', { source: { store: 'asets', path: 'site.yaml' } }) },
  }),
  'blueprints/no-branch.yaml': blueprint({
    grains: { a: ansibleGrain('', { source: { store: 'assets', path: 'site.yaml', branch: 'gone' } }) },
  }),
  'blueprints/named-agent.yaml': blueprint({
    grains: { a: ansibleGrain('site.yaml', { agent: { name: 'eks-ohio' } }) },
  }),
  'blueprints/mistyped.yaml': blueprint({
    grains: { a: ansibleGrain('site.yaml', { on_destroy: { source: { path: 'stie.yaml' } } }) },
  }),
  'blueprints/mistyped-twice.yaml': blueprint({
    grains: { a: ansibleGrain('stie.yaml', { on_destroy: { source: { path: 'stie.yaml' } } }) },
  }),
  'site.yaml': playbook({ debug: null }),
};

// With no agent, launches stay queued.
let server: TestServer;
let space: Awaited<ReturnType<TestServer['createSpace']>>;
const post = (body: unknown, headers?: Record<string, string>) =>
  server.request('POST', `${space.path}/environments`, body, headers);
const stored = () =>
  server.sql(
    'SELECT (SELECT count(*) FROM environments) AS environments, (SELECT count(*) FROM runs) AS runs',
  );

beforeAll(async () => {
  server = await startTestServer({ concurrency: 0 });
  space = await server.createSpace(files);
});

test('a launch answers 202 with an id that suits DNS names, last', async () => {
  const { status, text } = await post({ blueprint_name: 'app' });
  expect([status, text]).toEqual([
    202,
    expect.stringMatching(/^\{"operation_id":"\w+","ticket_id":"\w+","id":"[a-z][a-z0-9]{11}"\}$/),
  ]);
});

test.each([
  [{}, 400, { path: 'blueprint_name' }],
  [{ blueprint_name: 'ap' }, 404, { code: 'blueprint_not_found', hint: expect.stringContaining('"app"') }],
  [{ blueprint_name: 'cycle' }, 422, { code: 'dependency_cycle', line: expect.any(Number) }],
  [
    { blueprint_name: 'elsewhere' },
    422,
    { code: 'repository_not_found', line: 7, hint: 'Did you mean "assets"?' },
  ],
  [
    { blueprint_name: 'mistyped' },
    422,
    { code: 'source_not_found', line: 3, hint: 'Did you mean "site.yaml"?' },
  ],
  [{ blueprint_name: 'mistyped-twice' }, 422, { code: 'source_not_found' }],
  [{ blueprint_name: 'no-branch' }, 422, { code: 'ref_not_found' }],
  [{ blueprint_name: 'named-agent' }, 422, { code: 'agent_not_found' }],
  [
    { blueprint_name: 'app', inputs: { sise: 'large' } },
    422,
    { code: 'unknown_input', hint: 'Did you mean "size"?' },
  ],
  [{ blueprint_name: 'app', inputs: { size: 'huge' } }, 422, { code: 'invalid_input', path: 'inputs.size' }],
  [
    { blueprint_name: 'app', inputs: { host: '{{ 1 }}' } },
    422,
    { message: expect.stringMatching(/^Grain "app": .*holds Jinja/) },
  ],
  [{ blueprint_name: 'app', duration: '2 hours' }, 422, { code: 'invalid_duration' }],
  [{ blueprint_name: 'app', duration: 'P99999999999Y' }, 422, { code: 'invalid_end' }],
  [{ blueprint_name: 'app', scheduled_end_time: '2001-01-01T00:00:00' }, 422, { code: 'invalid_end' }],
  [{ blueprint_name: 'app', environment_name: 'a\0b' }, 400, { path: 'environment_name' }],
  [
    { base64_standalone_blueprint: btoa(`#${'x'.repeat(2 ** 20)}`) },
    422,
    { message: expect.stringContaining('1 MiB') },
  ],
])('refusal %# names its cause and stores nothing', async (body, status, problem) => {
  const before = await stored();
  expect(await post(body)).toMatchObject({ status, body: { errors: [problem] } });
  expect(await stored()).toEqual(before);
});

test('launches with one Idempotency-Key give one environment, even at the same moment', async () => {
  const key = { 'idempotency-key': 'once' };
  const replies = await Promise.all(
    [1, 2, 3, 4].map(() => post({ blueprint_name: 'app', inputs: { size: 'large', host: 'db' } }, key)),
  );
  replies.push(await post({ blueprint_name: 'app', inputs: { host: 'db', size: 'large' } }, key));

  expect(replies.map(({ status, body }) => [status, body.id])).toEqual(
    Array(5).fill([202, replies[0].body.id]),
  );
  expect(await post({ blueprint_name: 'app' }, key)).toMatchObject({
    status: 409,
    body: { errors: [{ code: 'idempotency_key_reused' }] },
  });
});

test("the spellings of Torque's clients are understood", async () => {
  const { id } = await server.call('POST', `${space.path}/sandbox/`, {
    sandbox_name: 'older',
    blueprint_source: { BlueprintName: 'app', RepositoryName: 'assets', Branch: '', Commit: null },
    automation: 'false',
    duration: '',
    scheduled_end_time: '2999-01-01T12:00:00',
    inputs: null,
    tags: { team: 'web' },
    labels: [{ key: 'tier', value: 'gold' }],
    workflows: [],
  });
  const environment = server.environmentAt(space.path, id);
  expect(await environment.details()).toMatchObject({
    definition: {
      metadata: {
        name: 'older',
        automation: false,
        repository_name: 'assets',
        blueprint_commit: await space.repository.head(),
      },
      tags: expect.arrayContaining([expect.objectContaining({ name: 'team', value: 'web' })]),
      labels: [
        { key: 'size', value: 'small' },
        { key: 'tier', value: 'gold' },
      ],
    },
    state: { execution: { retention: { time: '2999-01-01T12:00:00.000Z' } } },
  });
  for (const body of ['', '{}'])
    expect((await server.request('DELETE', `${space.path}/sandbox/${id}`, body)).status).toBe(202);
  expect((await environment.details()).computed_status).toBe('Ended');
});

test('an inline blueprint launches from a named store', async () => {
  const text = blueprint({
    grains: { a: ansibleGrain('', { source: { store: 'assets', path: 'site.yaml' } }) },
  });
  const environment = await space.launch('', {}, { base64_standalone_blueprint: btoa(text) });
  expect(await environment.runs()).toMatchObject([
    { grain: 'a', status: 'queued', commit: await space.repository.head() },
  ]);
});

test('a name in two repositories needs its repository', async () => {
  const twice = await server.createSpace(files);
  await server.call('POST', `${twice.path}/repositories/github`, {
    repository_name: 'copy',
    repository_url: (await createRepository(files)).path,
  });

  expect((await server.request('POST', `${twice.path}/environments`, { blueprint_name: 'app' })).status).toBe(
    409,
  );
  const environment = await twice.launch('app', {}, { source: { repository_name: 'copy' } });
  expect((await environment.details()).definition.metadata.repository_name).toBe('copy');
});

test("a space's fallback agent takes names that never connected, with a warning", async () => {
  const environment = await (
    await server.createSpace(files, { fallback_agent: 'default' })
  ).launch('named-agent');
  expect(await environment.runs()).toMatchObject([{ agent: 'default' }]);
  expect((await environment.details()).state.warnings).toMatchObject([{ code: 'fallback_agent' }]);
});

test("validation and the launch's reply tell of a fallback, and a name near a known agent's is refused", async () => {
  const naming = (name: string) =>
    blueprint({ inputs: { agent: {} }, grains: { app: shellGrain('true', { agent: { name } }) } });
  const space = await server.createSpace(
    {
      'blueprints/any.yaml': naming('{{ .inputs.agent }}'),
      'blueprints/far.yaml': naming('eks'),
      'blueprints/near.yaml': naming('defualt'),
    },
    { fallback_agent: 'default' },
  );
  const post = async (route: string, blueprint_name: string, agent = 'x') =>
    (
      await server.request('POST', `${space.path}/${route}`, {
        blueprint_name,
        ...(route === 'environments' && { inputs: { agent } }),
      })
    ).body;
  const [fallback, mistyped] = [
    [{ code: 'fallback_agent' }],
    [{ code: 'agent_not_found', hint: 'Did you mean "default"?' }],
  ];

  expect(await post('validations/blueprints', 'far')).toMatchObject({ warnings: fallback });
  expect(await post('validations/blueprints', 'near')).toMatchObject({ warnings: mistyped });
  expect(await post('environments', 'far')).toMatchObject({ warnings: fallback });
  expect(await post('environments', 'near')).toMatchObject({ errors: mistyped });
  expect(await post('environments', 'any', 'Default')).toMatchObject({ errors: mistyped });
});

test('an environment ends by itself when its time is up', async () => {
  const environment = await space.launch('app', {}, { duration: 'PT2H' });
  await server.sql(
    `UPDATE environments SET scheduled_end_at = scheduled_end_at - interval '2 hours' WHERE id = '${environment.id}'`,
  );
  expect((await environment.settled()).computed_status).toBe('Ended');
});

test('waiting gives up after its seconds, and force-ending settles at once', async () => {
  const environment = await space.launch('app');
  expect((await server.call('GET', `${environment.path}?wait=0.1`)).details.computed_status).toBe(
    'Launching',
  );
  await server.call('DELETE', `${space.path}/environments/force/${environment.id}`);
  expect((await environment.details()).computed_status).toBe('Force Ended');
});
