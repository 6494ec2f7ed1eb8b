import { beforeAll, expect, test } from 'vitest';
import { stringify } from 'yaml';
import { ansibleGrain, blueprint, exporting, playbook } from '../support/client.ts';
import { createRepository } from '../support/git.ts';
import { startTestServer, type TestServer } from '../support/server.ts';

let server: TestServer;
beforeAll(async () => {
  server = await startTestServer();
});

const assetsOf = async (space: { path: string }) =>
  (await server.call('GET', `${space.path}/repositories/assets/assets`)).assets;
const sync = (space: { path: string }) => server.call('POST', `${space.path}/repositories/assets/update`);

async function outputsOf(environment) {
  const details = await environment.settled();
  expect(details.computed_status, JSON.stringify(details.state)).toBe('Active');
  return Object.fromEntries(details.state.outputs.map(({ name, value }) => [name, value]));
}

test('a generated blueprint launches unedited, keeps types and shows no secret', async () => {
  const seen =
    '{{ [agent, debug, port, mode, greeting, sizes, nothing, empty, db_password | length, db.password | length] }}';
  const space = await server.createSpace({
    'app/site.yml': stringify([
      {
        hosts: 'web',
        gather_facts: false,
        vars_files: ['vars/private.yml'],
        tasks: [
          exporting({ seen, host: '{{ inventory_hostname }}' }),
          { ...exporting({ rare: 1 }), when: 'debug' },
        ],
      },
    ]),
    'app/vars/main': `agent: smith\ndebug: no\nport: 80\nmode: 0644\ngreeting: 'Hi {{ agent }}'\nsizes: [on, "on"]\nnothing:\nempty: ''`,
    'app/vars/private.yml': 'db_password: hunter2\ndb: {password: swordfish}',
  });
  expect(await assetsOf(space)).toEqual([
    { kind: 'ansible', path: 'app/site.yml', blueprint_name: 'app-site' },
  ]);

  const plain = await space.launch('app-site');
  const given = await space.launch('app-site', {
    agent_2: 'jones',
    debug: true,
    port: '81',
    db_password: '"{{ 1 }}\\',
    db: '{"password": "correct-horse"}',
    web_hosts: { '127.0.0.1': {} },
  });
  const [first, second] = [await outputsOf(plain), await outputsOf(given)];
  expect(JSON.parse(first.seen)).toEqual([
    'smith',
    false,
    80,
    '0644',
    'Hi smith',
    [true, 'on'],
    null,
    '',
    7,
    9,
  ]);
  expect(first).toMatchObject({ host: 'localhost', rare: '' });
  expect(JSON.parse(second.seen)).toEqual([
    'jones',
    true,
    81,
    '0644',
    'Hi jones',
    [true, 'on'],
    null,
    '',
    9,
    13,
  ]);
  expect(second).toMatchObject({ host: '127.0.0.1', rare: '1' });

  const paths = [
    `${space.path}/blueprints`,
    `${space.path}/blueprints/app-site/editable`,
    plain.path,
    given.path,
  ];
  const replies = await Promise.all(paths.map((path) => server.call('GET', path)));
  expect(JSON.stringify(replies)).not.toMatch(/hunter2|swordfish|correct-horse/);
});

test('a generated blueprint launches from another branch', async () => {
  const space = await server.createSpace();
  await assetsOf(space);
  await space.repository.git('switch', '--create', 'next');
  const tasks = [exporting({ host: '{{ inventory_hostname }}' })];
  await space.repository.commit({
    'new.yml': stringify(['all', '{{ nodes }}'].map((hosts) => ({ hosts, gather_facts: false, tasks }))),
  });
  const environment = await space.launch('new', {}, { source: { branch: 'next' } });
  expect(await outputsOf(environment)).toEqual({ host: 'localhost' });
});

test('a written blueprint takes its name from a generated one, but not its place in the catalog', async () => {
  const space = await server.createSpace({ 'site.yml': playbook() });
  await server.call('POST', `${space.path}/catalog`, { blueprint_name: 'site' });
  await space.repository.commit({
    'blueprints/site.yaml': blueprint({ grains: { a: ansibleGrain('site.yml') } }),
  });
  await sync(space);
  expect(await server.call('GET', `${space.path}/blueprints`)).toMatchObject([
    { name: 'site', generated: false, enabled: false, errors: [] },
    { name: expect.stringMatching(/^site-/), generated: true, enabled: true, errors: [] },
  ]);
});

test("a generated name does not make another repository's written blueprint ambiguous", async () => {
  const space = await server.createSpace({ 'site.yml': playbook() });
  const content = blueprint({
    grains: { a: ansibleGrain('site.yml', { source: { store: 'assets', path: 'site.yml' } }) },
  });
  const other = await createRepository({ 'blueprints/site.yaml': content });
  await server.call('POST', `${space.path}/repositories`, {
    repository_name: 'other',
    repository_url: other.path,
  });
  const editable = `${space.path}/blueprints/site/editable`;
  expect(await server.call('GET', editable)).toEqual({ content });
  expect((await server.call('GET', `${editable}?repository_name=assets`)).content).toContain('Generated for');
  const environment = await space.launch('site', {}, { source: { branch: 'main' } });
  expect((await environment.settled()).state.grains).toMatchObject([{ path: 'a' }]);
});

test('an unchanged commit is not scanned again', async () => {
  const space = await server.createSpace({ 'marked.yml': playbook() });
  await assetsOf(space);
  await server.sql("UPDATE blueprints SET asset_kind = 'marked' WHERE path = 'marked.yml'");
  await sync(space);
  expect(await assetsOf(space)).toMatchObject([{ kind: 'marked' }]);
});

test('5,000 YAML files, some of them hostile, sync while the API answers', async () => {
  const levels = Array.from({ length: 12 }, (_, n) => `    a${n + 1}: &a${n + 1} [${`*a${n}, `.repeat(9)}]`);
  const files = {
    'bomb.yml': `- hosts: all\n  tasks: []\n  vars:\n    a0: &a0 x\n${levels.join('\n')}`,
    'huge.yml': playbook() + '# padding\n'.repeat(500_000),
    'dense.yml': `- hosts: all\n  vars:\n${'  - [1,2,3,4,5,6,7,8,9]\n'.repeat(5000)}`,
    'deep.yml': `- hosts: all\n  tasks: ${'['.repeat(50_000)}`,
    'binary.yml': Buffer.from([0x2d, 0xff, 0xfe, 0, 1]),
  };
  for (let n = 0; n < 1000; n++) {
    files[`p${n}/site.yml`] = playbook({ include_tasks: 'tasks/main.yml' });
    files[`p${n}/tasks/main.yml`] = stringify([exporting({ [`out${n}`]: 1 })]);
    files[`p${n}/vars/main.yml`] = `number: ${n}`;
    files[`p${n}/vars/broken.yml`] = 'a: [';
    files[`p${n}/broken.yml`] = '- hosts: all\n tasks: {';
  }
  const space = await server.createSpace(files);
  const status = async () => (await server.call('GET', `${space.path}/repositories`))[0].status;
  let answers = 0;
  while ((await status()) === 'Syncing') answers++;
  expect(await status()).toBe('Connected');
  expect(answers).toBeGreaterThan(50);
  expect(await assetsOf(space)).toHaveLength(1000);
  expect((await server.call('GET', `${space.path}/catalog/p999-site`)).details).toMatchObject({
    inputs: [{ name: 'agent' }, { name: 'number', default_value: '999' }],
    outputs: [{ name: 'out999' }],
  });
});
