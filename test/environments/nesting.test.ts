import { beforeAll, expect, test } from 'vitest';
import { ansibleGrain, blueprint, grainStates, nestedGrain } from '../support/client.ts';
import { createRepository } from '../support/git.ts';
import { startTestServer, type TestServer } from '../support/server.ts';
import { echo, standInFor } from '../support/stand-in.ts';

let server: TestServer;
let agent: ReturnType<typeof standInFor>;
beforeAll(async () => {
  server = await startTestServer({ concurrency: 0 });
  agent = standInFor(server);
});

const grain = (inputs = {}, dependsOn?: string) =>
  ansibleGrain('site.yaml', { inputs, 'on-destroy': { source: { path: 'site.yaml' } } }, dependsOn);
const database = blueprint({
  inputs: {
    size: { default: 'small', 'allowed-values': ['small', 'large'] },
    zone: null,
    jinja: { default: '' },
  },
  outputs: { url: { value: 'db://{{ .grains.server.outputs.size }}.{{ .grains.server.outputs.zone }}' } },
  grains: {
    disk: grain(),
    server: grain(
      { size: '{{ .inputs.size }}', zone: '{{ .inputs.zone }}', jinja: '{{ .inputs.jinja }}' },
      'disk',
    ),
  },
});

test('nested grains join the graph under their parent, take inputs and give outputs, and are destroyed in reverse', async () => {
  const space = await server.createSpace({
    'blueprints/top.yaml': blueprint({
      outputs: { url: { value: '{{ .grains.app.outputs.url }}' } },
      grains: {
        net: grain({ zone: 'eu', extra: 'not declared below' }),
        infra: nestedGrain('blueprints/middle', { _: '{{ .grains.net.outputs }}' }, 'net'),
        app: grain({ url: '{{ .grains.infra.outputs.all | key_access: "url" }}' }, 'infra'),
      },
    }),
    'blueprints/middle.yml': blueprint({
      inputs: { zone: null },
      outputs: { all: { value: '{{ .grains.db.outputs }}' } },
      grains: {
        db: nestedGrain({ store: 'library', path: 'parts' }, { zone: '{{ .inputs.zone }}', size: 'large' }),
      },
    }),
    'site.yaml': '',
  });
  const library = await createRepository({ 'parts/db.yaml': database, 'site.yaml': '' });
  await server.call('POST', `${space.path}/repositories`, {
    repository_name: 'library',
    repository_url: library.path,
  });

  const environment = await space.launch('top');
  const order = ['net', 'infra/db/disk', 'infra/db/server', 'app'];
  expect(await agent.work(environment)).toEqual(order.map((path) => `deploy ${path}`));
  expect(await environment.outputs()).toEqual({ url: 'db://large.eu' });
  expect((await environment.details()).state.grains[1]).toMatchObject({
    name: 'infra',
    kind: 'blueprint',
    depends_on: ['net'],
    inputs: [{ name: 'zone', value: 'eu' }],
    state: { current_state: 'Deployed' },
    grains: [
      {
        name: 'db',
        depends_on: [],
        grains: [
          { name: 'disk', sources: [{ store: 'library', commit: await library.head() }] },
          { path: 'infra/db/server', depends_on: ['infra/db/disk'] },
        ],
      },
    ],
  });

  await server.call('DELETE', environment.path);
  expect(await agent.work(environment)).toEqual(order.toReversed().map((path) => `destroy ${path}`));
  expect(new Set(Object.values(grainStates(await environment.details())))).toEqual(new Set(['Terminated']));
});

test('a value keeps its origin and its sensitivity through a nested blueprint', async () => {
  const space = await server.createSpace({
    'blueprints/top.yaml': blueprint({
      inputs: { zone: { sensitive: true } },
      outputs: { url: { value: '{{ .grains.db.outputs.url }}' } },
      grains: {
        db: nestedGrain('db.yaml', { zone: '{{ .inputs.zone }}', jinja: '{% raw %}{{ 1 + 1 }}{% endraw %}' }),
      },
    }),
    'blueprints/db.yaml': database,
    'site.yaml': '',
  });
  const environment = await space.launch('top', { zone: '{{ secret }}' });
  let extraVars;
  await agent.work(environment, (run) => {
    extraVars = run.spec.job.steps[0].extraVars;
    return echo(run);
  });
  expect(extraVars).toEqual({
    size: 'small',
    zone: { __ansible_unsafe: '{{ secret }}' },
    jinja: '{{ 1 + 1 }}',
  });
  expect(JSON.stringify(await environment.details())).not.toContain('secret');
});

test('a failure within fails the parent, and blocks what depends on it', async () => {
  const space = await server.createSpace({
    'blueprints/top.yaml': blueprint({
      grains: { db: nestedGrain('db', { zone: 'eu' }), app: grain({}, 'db') },
    }),
    'blueprints/db.yaml': database,
    'site.yaml': '',
  });
  const environment = await space.launch('top');
  await agent.work(environment, () => ({ error: { code: 'task_failed', message: 'No disk.' } }));
  const details = await environment.details();
  expect(grainStates(details)).toEqual({
    db: 'Failed',
    'db/disk': 'Failed',
    'db/server': 'Blocked',
    app: 'Blocked',
  });
  expect(details.state.errors).toMatchObject([{ message: 'Grain "db/disk": No disk.' }]);
});

test('what is wrong with a nesting is refused at launch, and found by validation where it can be', async () => {
  const nesting = (path: string, inputs = {}, more = {}) =>
    blueprint({ grains: { inner: nestedGrain(path, inputs) }, ...more });
  const tenOf = (path: string) =>
    blueprint({
      grains: Object.fromEntries(Array.from({ length: 10 }, (_, n) => [`g${n}`, nestedGrain(path)])),
    });
  const cases = {
    loop: [
      nesting('other'),
      'nesting_loop',
      'blueprints/other.yaml -> blueprints/loop.yaml -> blueprints/other.yaml',
    ],
    deep: [nesting('level0'), 'too_many_levels', '10 levels'],
    wide: [tenOf('wide1'), 'too_many_grains', '1,000'],
    absent: [nesting('nowhere'), 'source_not_found', '"nowhere"'],
    faulty: [nesting('broken'), 'no_grains', 'Grain "inner": blueprints/broken.yaml, line 1'],
    output: [
      nesting('db', { zone: 'a' }, { outputs: { x: { value: '{{ .grains.inner.outputs.uri }}' } } }),
      'missing_output',
      '"uri"',
    ],
    input: [nesting('db', { zone: 'a', sise: 'large' }), 'unknown_input', '"sise"'],
    required: [nesting('db', { size: 'large' }), 'missing_input', '"zone"'],
    late: [
      blueprint({ grains: { a: grain(), b: nestedGrain('{{ .grains.a.outputs.file }}', {}, 'a') } }),
      'unsupported_feature',
      'known at launch',
    ],
  };
  const space = await server.createSpace({
    ...Object.fromEntries(Object.entries(cases).map(([name, [text]]) => [`blueprints/${name}.yaml`, text])),
    ...Object.fromEntries(
      Array.from({ length: 11 }, (_, n) => [`blueprints/level${n}.yaml`, nesting(`level${n + 1}`)]),
    ),
    'blueprints/other.yaml': nesting('loop'),
    'blueprints/wide1.yaml': tenOf('wide2'),
    'blueprints/wide2.yaml': tenOf('leaf'),
    'blueprints/leaf.yaml': blueprint({ grains: { a: grain() } }),
    'blueprints/broken.yaml': blueprint({}),
    'blueprints/db.yaml': database,
    'site.yaml': '',
  });

  for (const [name, [, code, words]] of Object.entries(cases)) {
    const errors = [{ code, message: expect.stringContaining(words) }];
    expect(
      await server.request('POST', `${space.path}/environments`, { blueprint_name: name }),
    ).toMatchObject({ status: 422, body: { errors } });
    const verdict = await server.call('POST', `${space.path}/validations/blueprints`, {
      blueprint_name: name,
    });
    expect(verdict.errors).toMatchObject(name === 'late' ? [] : errors);
  }
});
