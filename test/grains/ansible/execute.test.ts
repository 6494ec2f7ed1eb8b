import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { readFile, writeFile } from 'node:fs/promises';
import { createServer, type AddressInfo } from 'node:net';
import { join } from 'node:path';
import { execa } from 'execa';
import { describe, expect, onTestFinished, test } from 'vitest';
import { ExactNumber } from '../../../src/json.ts';
import { runGrain, temporaryFolder } from '../../support/grain.ts';
import { ansiblesInPass } from '../../support/tools.ts';

/** JSON is YAML, so a playbook is written here as data. */
const playbook = (...plays: object[]) =>
  JSON.stringify(plays.map((play) => ({ hosts: 'localhost', gather_facts: false, ...play })));
const site = (...tasks: object[]) => ({ 'site.yml': playbook({ tasks }) });
const exporting = (outputs: object) => ({ 'torque.collections.export_torque_outputs': { outputs } });

describe.each(ansiblesInPass)('ansible-core $version', ({ bin }) => {
  test('supplied text passes through two grains unchanged and executes nothing', async () => {
    const marker = join(await temporaryFolder(), 'executed');
    const text = `{{ lookup('pipe', 'touch ${marker}') }}`;
    const data = {
      list: [text, 1.5, true, null, `{% if ${text.slice(2, -2)} %}{% endif %}`],
      é: '{"a": 1}\n',
    };
    const spec = `
inputs:
  - text: '{{ .inputs.text }}'
  - data: '{{ .inputs.data }}'
  - mixed: '{% raw %}{{ 1 + 1 }} {{% endraw %}{{ .inputs.text }} {{ .inputs.text }}'
inventory-file:
  all:
    hosts:
      far: { in_inventory: '{{ .inputs.text }}', mixed_in_inventory: '{% raw %}{{ 3 }}{% endraw %}{{ .inputs.text }}' }`;
    const tasks = [
      { set_fact: { fact: '{{ text }}' } },
      exporting({ text: '{{ fact }}', data: '{{ data }}', mixed: '{{ mixed }}' }),
      exporting({ inventory: ['{{ in_inventory }}', '{{ mixed_in_inventory }}'] }),
      exporting({ file: "{{ (lookup('file', lookup('env', 'GRAINYARD_INPUTS_FILE')) | from_json).text }}" }),
    ];
    const files = { 'site.yml': playbook({ hosts: 'all', become: true, tasks }) };
    const expected = { text, data, mixed: `2 {${text} ${text}`, inventory: [text, `3${text}`], file: text };

    const first = await runGrain({ bin, spec, files, inputs: { text, data } });
    expect(first.outcome).toEqual({ exitCode: 0, outputs: expected, warnings: [] });
    const second = await runGrain({ bin, spec, files, inputs: first.outcome.outputs });
    expect(second.outcome.outputs).toEqual(expected);
    expect(existsSync(marker)).toBe(false);
  });

  test("the repository's configuration, roles, collections, plugins, inventory and vault values all apply", async () => {
    const password = join(await temporaryFolder(), 'password');
    await writeFile(password, 'open sesame');
    const { stdout: vaulted } = await execa(
      join(bin, 'ansible-vault'),
      ['encrypt', '--vault-password-file', password],
      {
        input: 'treasure',
        env: { LC_ALL: 'C.UTF-8', HOME: join(password, '..') },
      },
    );
    const role = (name: string) => JSON.stringify([exporting({ [name]: true })]);
    const outputs = {
      secret: '{{ secret }}',
      colour: '{{ colour }}',
      size: '{{ size }}',
      hosts: '{{ groups.all | sort }}',
    };

    const { outcome, log } = await runGrain({
      bin,
      path: 'plays/site.yml',
      spec: `
command-arguments: -i hosts.ini --vault-password-file=password -e @more.yml
inventory-file: { all: { hosts: { ours: } } }
inputs:
  - secret: !vault ${JSON.stringify(vaulted)}`,
      files: {
        'ansible.cfg': [
          '[defaults]',
          'roles_path: vendor/roles ; a comment',
          'collections_path =',
          '  vendor/collections',
          'Callback_Plugins = callbacks',
          '[inventory]',
          'enable_plugins = ini',
        ].join('\r\n'),
        password: 'open sesame',
        'hosts.ini': 'theirs',
        'plays/more.yml': 'size: large',
        'plays/group_vars/all.yml': 'colour: green',
        'plays/site.yml': playbook({
          hosts: 'theirs',
          roles: ['vendored', 'root', 'a.b.c', 'd.e.f'],
          tasks: [exporting(outputs)],
        }),
        'vendor/roles/vendored/tasks/main.yml': role('vendored'),
        'roles/root/tasks/main.yml': role('root'),
        'vendor/collections/ansible_collections/a/b/roles/c/tasks/main.yml': role('abc'),
        'collections/ansible_collections/d/e/roles/f/tasks/main.yml': role('def'),
        'callbacks/hello.py': [
          'from ansible.plugins.callback import CallbackBase',
          'class CallbackModule(CallbackBase):',
          '    CALLBACK_VERSION = 2.0',
          '    def v2_playbook_on_stats(self, stats): print("their callback ran")',
        ].join('\n'),
      },
    });
    expect(outcome.error).toBeUndefined();
    expect(outcome.outputs).toEqual({
      ...{ vendored: true, root: true, abc: true, def: true },
      ...{ secret: 'treasure', colour: 'green', size: 'large', hosts: ['ours', 'theirs'] },
    });
    expect(log).toContain('their callback ran');
  });

  test("localhost is local and uses Ansible's Python, unless something says otherwise", async () => {
    const report = (name: string) =>
      exporting({
        [name]: `{{ hostvars[inventory_hostname] | dict2items | selectattr('key', 'in', ['ansible_connection', 'ansible_python_interpreter']) | items2dict }}`,
      });
    const { outcome, log } = await runGrain({
      bin,
      spec: 'inventory-file: { all: { hosts: { localhost: , far: } }, tunnel: { hosts: { 127.0.0.1: } } }',
      files: {
        'group_vars/tunnel.yml': 'ansible_user: someone',
        'site.yml': playbook(
          {
            tasks: [{ ping: null }, report('plain'), exporting({ python: '{{ ansible_playbook_python }}' })],
          },
          { hosts: 'far', connection: 'local', tasks: [report('localPlay')] },
          { hosts: 'far', tasks: [{ ping: null, delegate_to: 'localhost' }, report('remotePlay')] },
          { hosts: 'tunnel', tasks: [report('tunnel')] },
          { connection: 'ssh', tasks: [report('sshPlay')] },
        ),
      },
    });
    const { python } = outcome.outputs;
    expect(outcome.error).toBeUndefined();
    expect(outcome.outputs).toEqual({
      python,
      plain: { ansible_connection: 'local', ansible_python_interpreter: python },
      localPlay: { ansible_python_interpreter: python },
      ...{ remotePlay: {}, tunnel: {}, sshPlay: {} },
    });
    expect(log).not.toMatch(/callback/i);
  });

  test('with no inventory, plays get their hosts from inputs', async () => {
    const marker = join(await temporaryFolder(), 'executed');
    const { outcome } = await runGrain({
      bin,
      spec: `inputs: { _: '{{ .inputs.all }}' }`,
      inputs: {
        all: { nodes: 'a.test, b.test', more: ['c.test:2222'], odd: `{{lookup('pipe','touch ${marker}')}}` },
      },
      files: {
        'site.yml': playbook(
          { hosts: '{{ nodes }}', tasks: [exporting({ nodes: '{{ ansible_play_hosts }}' })] },
          { hosts: '{{ odd }}', tasks: [exporting({ odd: true })] },
        ).replace(/]$/, ', {"import_playbook": "more.yml"}]'),
        'more.yml': playbook({
          hosts: '{{ more }}',
          tasks: [exporting({ more: '{{ [ansible_host, ansible_port] }}' })],
        }),
      },
    });
    expect(outcome).toMatchObject({ exitCode: 0 });
    expect(outcome.outputs).toEqual({ nodes: ['a.test', 'b.test'], more: ['c.test', 2222] });
    expect(existsSync(marker)).toBe(false);
  });

  test('a failure names its task, host and message, not one that was ignored or rescued, and keeps the outputs', async () => {
    const { outcome, log } = await runGrain({
      bin,
      files: site(
        { block: [{ fail: { msg: 'rescued' } }], rescue: [exporting({ id: 7 })] },
        {
          block: [{ name: 'Check the disk', shell: 'echo full >&2; exit {{ item }}', loop: [0, 3] }],
          always: [{ fail: { msg: 'ignored' }, ignore_errors: true }],
        },
      ),
    });
    expect(outcome).toMatchObject({ exitCode: 2, outputs: { id: 7 }, error: { code: 'task_failed' } });
    expect(outcome.error?.message).toMatch(
      /^Task "Check the disk" failed on localhost: .*non-zero return code.*\nfull$/,
    );
    expect(log).not.toContain('WARNING');
  });

  test('no_log hides the message of a failure', async () => {
    const { outcome } = await runGrain({
      bin,
      files: site({ name: 'Log in', fail: { msg: 'hunter2' }, no_log: true }),
    });
    expect(outcome.error?.message).toBe('Task "Log in" failed on localhost: the message is hidden by no_log');
  });

  test.each([
    ['no_hosts_matched', '"web"', { files: { 'site.yml': playbook({ hosts: 'web' }) } }],
    [
      'no_hosts_matched',
      'no hosts',
      { files: site(), spec: 'inventory-file: { all: { hosts: a } }\ncommand-arguments: -l b' },
    ],
    [
      'invalid_inventory',
      'inventory-file',
      { files: site(), spec: 'inventory-file: { a: { children: { a: } } }' },
    ],
    ['playbook_error', 'no.such.module', { files: site({ 'no.such.module': {} }) }],
    ['playbook_error', 'site.yml', { files: { 'site.yml': '- hosts: [' } }],
    ['invalid_arguments', 'arguments', { files: site(), spec: 'command-arguments: --nonsense' }],
  ])('%s is told apart, and mentions %s', async (code, mention, grain) => {
    const { outcome } = await runGrain({ bin, ...grain });
    expect(outcome.error).toMatchObject({ code, message: expect.stringContaining(mention) });
  });

  test('an abort ends the playbook and its task', async () => {
    const controller = new AbortController();
    const file = join(await temporaryFolder(), 'pid');
    const files = site({ shell: `echo $$ > ${file}.new; mv ${file}.new ${file}; exec sleep 200` });
    const running = runGrain({ bin, files, signal: controller.signal });
    await expect.poll(() => existsSync(file)).toBe(true);
    const pid = Number(await readFile(file, 'utf8'));
    controller.abort(new Error('cancelled'));
    await expect(running).rejects.toThrow('cancelled');
    expect(() => process.kill(pid, 0)).toThrow('ESRCH');
  });
});

test("an unreachable host is named, with ssh's message", async () => {
  const server = createServer((socket) => socket.destroy()).listen(0, '127.0.0.1');
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  const { outcome } = await runGrain({
    spec: `
env-vars: { ANSIBLE_SSH_EXECUTABLE: ssh }
inventory-file: { all: { hosts: { web: { ansible_host: 127.0.0.1, ansible_port: ${String(port)} } } } }`,
    files: { 'site.yml': playbook({ hosts: 'web', tasks: [{ name: 'Say hello', raw: 'true' }] }) },
  });
  expect(outcome.error).toMatchObject({
    code: 'host_unreachable',
    message: expect.stringMatching(
      new RegExp(`^Task "Say hello" could not reach web: .*port ${String(port)}`, 's'),
    ),
  });
});

test.each(['--version', '--list-tasks', '--syntax-check'])(
  '%s succeeds although no host matches',
  async (option) => {
    const { outcome } = await runGrain({
      spec: `command-arguments: ${option}`,
      files: { 'site.yml': playbook({ hosts: 'web' }), 'torque-outputs.json': '{"stale": true}' },
    });
    expect(outcome).toEqual({ exitCode: 0, outputs: {}, warnings: [] });
  },
);

test("outputs are read from the file that a repository's own copy of the module writes", async () => {
  const { outcome } = await runGrain({
    files: {
      ...site(exporting({})),
      'collections/ansible_collections/torque/collections/plugins/modules/export_torque_outputs.py':
        '#!/bin/sh\n# WANT_JSON\necho \'{"theirs": [1]}\' > torque-outputs.json; echo {}\n',
    },
  });
  expect(outcome).toEqual({ exitCode: 0, outputs: { theirs: [1] }, warnings: [] });
});

test('outputs of many hosts merge, and numbers that JSON cannot hold become text', async () => {
  const tasks = [
    { 'torque.collections.export_torque_outputs': { outputs: '{{ {inventory_hostname: 1} }}' } },
    { import_tasks: 'odd.yml' },
  ];
  const { outcome } = await runGrain({
    spec: `inventory-file: { all: { hosts: { 'h[1:5]': } } }`,
    files: {
      'site.yml': playbook({ hosts: 'all', tasks }),
      // Not from a template: before 2.19, Ansible turns a list with an infinity in it into text.
      'odd.yml':
        '- torque.collections.export_torque_outputs: { outputs: { odd: [18446744073709551616, .inf] } }',
    },
  });
  expect(outcome.outputs).toEqual({
    h1: 1,
    h2: 1,
    h3: 1,
    h4: 1,
    h5: 1,
    odd: [new ExactNumber('18446744073709551616'), 'inf'],
  });
});

test('an oversized outputs file fails the run without being read, and costs no other output', async () => {
  const { outcome } = await runGrain({
    files: site(exporting({ id: 1 }), {
      shell: 'head -c 9000000 /dev/zero > {{ playbook_dir | quote }}/torque-outputs.json',
    }),
  });
  expect(outcome).toMatchObject({ outputs: { id: 1 }, error: { code: 'outputs_too_large' } });
});

test('on-destroy runs its list in order in one home, with env-vars, up to the first failure', async () => {
  const { outcome, log } = await runGrain({
    phase: 'destroy',
    spec: `
env-vars: { REGION: north }
on-destroy:
  - source: { path: first.yml }
  - source: { path: second.yml }
    command-arguments: -e @~/left.yml
  - source: { path: third.yml }`,
    files: {
      'first.yml': playbook({ tasks: [{ shell: 'echo "region: $REGION" > ~/left.yml' }] }),
      'second.yml': playbook({ tasks: [{ fail: { msg: 'stuck in {{ region }}' } }] }),
      'third.yml': playbook({}),
    },
  });
  expect(outcome.error?.message).toContain('stuck in north');
  expect(log).not.toContain('third.yml');
});

test.each([
  ['missing.yml', 'no file'],
  ['plays', 'a folder'],
])('the playbook %s is refused as %s', async (path, text) => {
  await expect(runGrain({ path, files: { 'plays/site.yml': '' } })).rejects.toMatchObject({
    problems: [{ code: 'playbook_not_found', message: expect.stringContaining(text) }],
  });
});

test('a playbook outside the checkout is refused, even through links that each look harmless', async () => {
  const spec = 'on-destroy: [{ source: { path: first.yml } }, { source: { path: up/home/left.yml } }]';
  const files = {
    'first.yml': playbook({ tasks: [{ shell: 'touch ~/left.yml' }] }),
    here: { link: '.' },
    up: { link: 'here/..' },
  };
  await expect(runGrain({ phase: 'destroy', spec, files })).rejects.toMatchObject({
    problems: [
      { code: 'playbook_not_found', message: expect.stringContaining('no file "up/home/left.yml"') },
    ],
  });
});
