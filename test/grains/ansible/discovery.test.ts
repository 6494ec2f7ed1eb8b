import { describe, expect, test } from 'vitest';
import { stringify } from 'yaml';
import { readBlueprint } from '../../../src/blueprint/read.ts';
import { writeBlueprint } from '../../../src/catalog/asset-blueprint.ts';
import { discover } from '../../../src/grains/ansible/discovery/discover.ts';
import { kinds } from '../../../src/grains/kinds.ts';
import type { Asset } from '../../../src/grains/sdk/discovery.ts';
import { exporting, playbook } from '../../support/client.ts';

/** Also checks that each asset makes a blueprint with nothing to complain of. */
async function assetsIn(files: Record<string, string>) {
  async function* read(paths: Iterable<string>) {
    for (const path of paths) if (path in files) yield await Promise.resolve({ path, text: files[path] });
  }
  const assets: Asset[] = [];
  for await (const asset of discover({ paths: new Set(Object.keys(files)), read })) {
    const { errors, warnings } = readBlueprint(writeBlueprint('ansible', asset), kinds);
    expect([...errors, ...warnings]).toEqual([]);
    assets.push(asset);
  }
  return assets;
}

async function inputsFrom(files: Record<string, string>) {
  const [{ inputs }] = await assetsIn({ 'site.yml': playbook(), ...files });
  return Object.fromEntries(inputs.map((input) => [input.name, input]));
}

test('playbooks are told from other YAML by their content', async () => {
  const assets = await assetsIn({
    'tasks.yml': '---\n# A comment\n- hosts: all\n  tasks: []\n',
    'roles.yaml': '- {hosts: web, roles: [web]}',
    'early.yml': '[{"hosts": "all", "pre_tasks": []}]',
    'import.yml': '- ansible.builtin.import_playbook: tasks.yml',
    'task-file.yml': '- add_host:\n    hosts: a\n- name: tasks\n  debug:',
    'variables.yml': 'hosts: a\ntasks: []',
    'ingress.yml': '- hosts: [a]\n  secretName: b',
    'requirements.yml': '- src: example.role',
    'broken.yml': '- hosts: all\n  tasks: [',
    'notes.txt': playbook(),
    'collections/ansible_collections/a/b/playbooks/c.yml': playbook(),
  });
  expect(assets.map(({ path }) => path)).toEqual(['tasks.yml', 'roles.yaml', 'early.yml', 'import.yml']);
});

describe('inputs', () => {
  test('that a broken variable file would have given are not dropped in silence', async () => {
    const [asset] = await assetsIn({
      'site.yml': playbook(),
      'vars/tabs.yml': 'db:\n\thost: a',
      'vars/empty.yml': '',
      'vars/comments.yml': '---\n# None yet\n',
      'vars/locked.yml': '$ANSIBLE_VAULT;1.1;AES256\n6162\n6364\n',
      'templates/app.yml': '{% if a %}\nb: 1\n{% endif %}',
    });
    expect(readBlueprint(writeBlueprint('ansible', asset), kinds).blueprint?.description).toBe(
      'Generated for site.yml. No inputs come from "vars/tabs.yml", which could not be read as YAML.',
    );
  });

  test('come from the variable files of sub-folders alone', async () => {
    const inputs = await inputsFrom({
      'anything/bare': 'a: 1\nsame: {x: 1, z: 2}\ndiffers: 1',
      'vars/more.yaml': 'b: 1\nsame: {z: 2, x: 1}\ndiffers: 2\nansible_user: root\nnot-a-name: 1',
      'vars/data.json': '{"no1": 1}',
      'group_vars/all.yml': 'no2: 1',
      'host_vars/web': 'no3: 1',
      'roles/x.yml': 'no4: 1',
      'beside.yml': 'no5: 1',
      'vars/tasks.yml': '- debug:',
      'files/pod.yml': 'apiVersion: v1\nkind: Pod',
      'files/requirements.yml': 'collections: []',
      'inventory/prod.yml': 'web:\n  hosts:\n    web1:',
    });
    expect(Object.keys(inputs)).toEqual(['a', 'same', 'b']);
  });

  test('leave out what the playbook assigns, which they would outrank', async () => {
    const site = playbook({ set_fact: { a: 2 } }, { command: 'id', register: 'b' });
    expect(Object.keys(await inputsFrom({ 'site.yml': site, 'vars/x': 'a: 1\nb: 1\nc: 1' }))).toEqual(['c']);
  });

  test.each([
    'x_password: hunter2',
    'apiKey: hunter2',
    'db_pass: 123456',
    'x: !vault |\n  hunter2',
    'x: [{login: {token: hunter2}}]',
    'x: [{name: DB_PASSWORD, value: hunter2}]',
    'x: postgres://app:hunter2@db.example.com/app',
    'x: Server=db;Password=hunter2',
    'x: "-----BEGIN RSA PRIVATE KEY-----\\nhunter2"',
    'secret: &shared hunter2\nx: [*shared]',
  ])('hide %j', async (text) => {
    const inputs = Object.values(await inputsFrom({ 'vars/main.yml': text }));
    expect(inputs).not.toEqual([]);
    expect(inputs).toMatchObject(inputs.map(() => ({ sensitive: true, fallback: 'unset' })));
  });

  test('hide all of a file that is named for secrets, also where another file agrees', async () => {
    const { x } = await inputsFrom({ 'vars/a.yml': 'x: hunter2', 'vars/secrets.yml': 'x: hunter2' });
    expect(x).toMatchObject({ sensitive: true, fallback: 'unset' });
  });

  test.each([
    'use_password: no',
    'token_ttl: 60',
    'ssh_key_file: id',
    'x: [{key: a, value: b}]',
    'bypass: a',
  ])('show %j', async (text) => {
    const [input] = Object.values(await inputsFrom({ 'vars/main.yml': text }));
    expect(input).toMatchObject({ sensitive: false, fallback: { default: expect.anything() } });
  });

  test.each(['x: !unsafe "{{ a }}"', 'x: {80: http}', 'x: 1\nx: 2', `x: ${'a'.repeat(40_000)}`])(
    'have no default that Ansible would read differently, or that is huge (%#)',
    async (text) => {
      expect((await inputsFrom({ 'vars/main.yml': text })).x).toMatchObject({ fallback: 'unset' });
    },
  );
});

test('outputs are found wherever the playbook leads, and those that may not come are optional', async () => {
  const [site] = await assetsIn({
    'app/site.yml': stringify([
      {
        hosts: 'localhost',
        roles: ['web', { role: 'shared', when: 'x' }],
        tasks: [
          { block: [exporting({ in_block: 1, '{{ computed }}': 1 })] },
          { block: [], rescue: [exporting({ rescued: 1 })] },
          { export_torque_outputs: null, args: { outputs: { 'api token': 1 } }, ignore_errors: true },
          { 'ansible.builtin.include_tasks': 'tasks/loop.yml' },
          { include_role: { name: 'web', tasks_from: 'extra' } },
        ],
      },
      { import_playbook: '../other/next.yml' },
    ]),
    'ansible.cfg': '[defaults]\nroles_path = ./library',
    'app/tasks/loop.yml': stringify([exporting({ included: 1 }), { import_tasks: 'loop.yml' }]),
    'app/tasks/unused.yml': stringify([exporting({ unused: 1 })]),
    'app/roles/web/tasks/main.yaml': stringify([exporting({ in_role: 1 })]),
    'app/roles/web/tasks/extra.yml': stringify([exporting({ extra: 1 })]),
    'app/roles/web/meta/main.yml': 'dependencies: [base]',
    'app/roles/base/tasks/main.yml': stringify([exporting({ in_dependency: 1 })]),
    'library/shared/tasks/main.yml': stringify([exporting({ conditional: 1 })]),
    'other/next.yml': playbook(exporting({ imported: 1 })),
  });
  const named = (keep) =>
    site.outputs
      .filter(keep)
      .map(({ name }) => name)
      .sort();
  expect(named(({ optional }) => optional)).toEqual(['api token', 'conditional', 'rescued']);
  expect(named(({ optional }) => !optional)).toEqual([
    'extra',
    'imported',
    'in_block',
    'in_dependency',
    'in_role',
    'included',
  ]);
  expect(named(({ sensitive }) => sensitive)).toEqual(['api token']);
});

describe('hosts', () => {
  const play = (fields: object) => stringify([{ tasks: [], ...fields }]);

  test.each([
    [{ hosts: '{{ nodes }}' }, { default: 'localhost' }],
    [{ hosts: "{{ nodes | default('all') }}" }, { default: 'localhost' }],
    [{ hosts: '{{ nodes }}', vars: { nodes: 'db.example.com' } }, { default: 'db.example.com' }],
    [{ hosts: '{{ nodes }}', become: true }, 'required'],
  ])('that are a variable become an input: %j', async (fields, fallback) => {
    const [{ inputs, wiring }] = await assetsIn({ 'site.yml': play(fields) });
    expect(inputs).toMatchObject([{ name: 'nodes', fallback }]);
    expect(wiring).toBeUndefined();
  });

  test('that are fixed names get an inventory', async () => {
    const [{ wiring }] = await assetsIn({ 'site.yml': play({ hosts: 'web-1:&prod:!old,db.example.com' }) });
    expect(wiring?.spec(({ name }) => name)['inventory-file']).toEqual({
      all: { hosts: { 'db.example.com': {} } },
      'web-1': { hosts: 'web-1_hosts' },
      prod: { hosts: 'prod_hosts' },
    });
  });

  test("are left to the repository's own inventory", async () => {
    const files = { 'site.yml': play({ hosts: 'web' }), 'ansible.cfg': '[defaults]\ninventory = hosts.ini' };
    expect(await assetsIn(files)).toEqual([{ path: 'site.yml', inputs: [], outputs: [] }]);
  });
});
