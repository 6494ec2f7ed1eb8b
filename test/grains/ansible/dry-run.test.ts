import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { ansibleGrain, blueprint, exporting, shellGrain } from '../../support/client.ts';
import { startTestServer, temporaryDirectory } from '../../support/server.ts';
import { ansiblesInPass } from '../../support/tools.ts';

const PATH = [...ansiblesInPass.map(({ bin }) => bin), process.env.PATH].join(delimiter);
const server = await startTestServer({ env: { ...process.env, PATH } });

/** The hosts `a`, `b` and `c` are this machine. Each task writes the input `v` to a file of the host's. */
async function launch(tasks: object[], spec = {}, grains = {}) {
  const folder = await temporaryDirectory();
  const local = { ansible_connection: 'local' };
  const space = await server.createSpace({
    'site.yml': JSON.stringify([{ hosts: 'all', gather_facts: false, tasks }]),
    'wipe.sh': 'echo wiped',
    'blueprints/app.yaml': blueprint({
      inputs: { v: { default: 'one' } },
      grains: {
        app: ansibleGrain('site.yml', {
          inputs: { folder, v: '{{ .inputs.v }}' },
          'inventory-file': { all: { hosts: { a: local, b: local, c: local } } },
          ...spec,
        }),
        ...grains,
      },
    }),
  });
  const environment = await space.launch('app');
  expect((await environment.settled()).state.errors).toEqual([]);
  const files = () =>
    Object.fromEntries(readdirSync(folder).map((name) => [name, readFileSync(join(folder, name), 'utf8')]));
  return { space, environment, folder, files };
}

const write = (name: string, more = {}) => ({
  name,
  copy: { content: '{{ v }}', dest: `{{ folder }}/{{ inventory_hostname }}.${name}`, mode: '0600' },
  ...more,
});

describe.each(ansiblesInPass)('ansible-core $version', () => {
  test('a preview keeps to no_log and "diff: false", logs no diff, and takes a skipped command for unknown', async () => {
    const tasks = [
      ...[write('open'), write('hidden', { no_log: true }), write('plain', { diff: false })],
      { command: 'echo {{ v }}', register: 'said', changed_when: false },
      exporting({ said: '{{ said.stdout }}' }),
    ];
    const reader = shellGrain('echo {{ .grains.app.outputs.said }}', { dependsOn: 'app' });
    const { space, environment, folder, files } = await launch(
      tasks,
      { 'command-arguments': '-l a --diff' },
      { reader },
    );
    for (const name of Object.keys(files())) writeFileSync(join(folder, name), `was-${name}`);
    const [before, changes] = [files(), await server.call('GET', `${space.path}/changes`)];

    const preview = await environment.operate({ kind: 'preview', inputs: { v: 'two' }, verbosity: 3 });
    expect(preview.grains).toMatchObject([
      {
        note: expect.stringContaining('skipped 1 task'),
        changes: [
          { target: 'a', summary: 'open', diff: expect.stringContaining('-was-a.open') },
          { summary: 'hidden', diff: null },
          { summary: 'plain', diff: null },
        ],
      },
      { action: 'unknown', note: expect.stringContaining('"said"') },
    ]);
    expect(await environment.log('app')).not.toContain('was-a');
    expect([files(), await server.call('GET', `${space.path}/changes`)]).toEqual([before, changes]);
  });

  test("a limit and tags narrow the grain's own, are never an option, and leave it out of date", async () => {
    const tasks = [write('x', { tags: 'x' }), write('y')];
    const { environment, files } = await launch(tasks, { 'command-arguments': '--limit a,b' });
    const update = { kind: 'update', inputs: { v: 'two' } };
    expect((await environment.operate({ ...update, limit: 'b,c', tags: ['x', '--check'] })).errors).toEqual(
      [],
    );
    expect(files()).toEqual({ 'a.x': 'one', 'a.y': 'one', 'b.x': 'two', 'b.y': 'one' });
    for (const body of [{ ...update, inputs: { v: 'never' } }, { kind: 'drift_check' }])
      expect(await environment.operate({ ...body, limit: 'typo' })).toMatchObject({
        status: 'failed',
        errors: [{ code: 'no_hosts_matched' }],
      });
    const details = await environment.details();
    expect([details.state.drift.deployment, JSON.stringify(details).includes('never')]).toEqual([
      { detected: false },
      false,
    ]);
    await environment.operate(update);
    expect(Object.values(files())).toEqual(Array(4).fill('two'));
  });
});

test("an action has its grain's retries and its own timeout, and a developer may run any playbook", async () => {
  const actions = {
    hang: { commands: ['sleep 100'], timeout: 'PT1S' },
    say: { commands: ['echo "<$word>"; exit 3'], parameters: { word: {} } },
  };
  const { environment, files } = await launch(
    [write('x')],
    {},
    { sh: shellGrain('true', { actions, retries: 1 }) },
  );
  const hung = await environment.operate({ kind: 'action', action: 'hang' });
  expect(hung).toMatchObject({ status: 'failed', errors: [{ code: 'timed_out' }] });
  const said = await environment.operate({ kind: 'action', action: 'say', inputs: { word: '$(id) "x' } });
  expect(await environment.log('sh')).toContain('<$(id) "x>');
  expect((await environment.runs()).filter((run) => run.operation_id === said.id)).toHaveLength(2);

  await environment.operate({
    kind: 'action',
    playbook: 'site.yml',
    grains: ['app'],
    limit: 'c',
    inputs: { v: '{{ 7 * 7 }}' },
  });
  expect(files()).toEqual({ 'a.x': 'one', 'b.x': 'one', 'c.x': '{{ 7 * 7 }}' });
  expect((await environment.details()).computed_status).toBe('Active');
});

test("a preview of a removal runs none of the teardown's scripts", async () => {
  const teardown = {
    source: { path: 'site.yml' },
    scripts: { 'pre-ansible-run': { source: { path: 'wipe.sh' } } },
  };
  const { environment } = await launch([write('x')], {
    when: '{% if .inputs.v == "one" %}true{% else %}false{% endif %}',
    'on-destroy': teardown,
  });
  const { grains } = await environment.operate({ kind: 'preview', inputs: { v: 'two' } });
  expect(grains).toMatchObject([{ action: 'remove', note: expect.stringContaining('scripts') }]);
  expect(await environment.log('app')).not.toContain('wiped');
});
