// The examples on Torque's page about the Ansible grain, each launched through the API.
import { readFile } from 'node:fs/promises';
import { delimiter, join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { stringify } from 'yaml';
import { blueprint, exporting, playbook } from '../../support/client.ts';
import { startGitServer } from '../../support/git-server.ts';
import { createRepository, type Files } from '../../support/git.ts';
import { offline, temporaryFolder } from '../../support/grain.ts';
import { startTestServer, type TestServer } from '../../support/server.ts';
import { ansiblesInPass } from '../../support/tools.ts';
import { role } from './packages.ts';

const source = (path: string, store = 'assets') => ({ store, path });
const play = (fields: object) => stringify([{ gather_facts: false, ...fields }]);
const localGroup = { localhost: { hosts: { '127.0.0.1': { ansible_connection: 'local' } } } };
const greetingRole = {
  'play/site.yaml': play({ hosts: 'localhost', roles: ['greet'] }),
  'play/roles/greet/tasks/main.yaml': stringify([{ debug: { msg: 'good morning' } }]),
};

interface Example {
  files: Files;
  /** Of the grain `it`, which runs play/site.yaml unless this says otherwise. */
  spec?: { outputs?: string[] } & Record<string, unknown>;
  grains?: object;
  dependsOn?: string;
  inputs?: Record<string, string>;
  parameters?: Record<string, string>;
  /** The files of a second repository, `scripts`. */
  scripts?: Files;
}

describe.each(ansiblesInPass)('ansible-core $version', ({ version, bin }) => {
  let server: TestServer;
  beforeAll(async () => {
    const env = { ...process.env, ...offline, PATH: [bin, process.env.PATH].join(delimiter) };
    server = await startTestServer({ env, passEnv: Object.keys(offline) });
  });

  async function launch({
    files,
    spec = {},
    grains,
    dependsOn,
    inputs = {},
    parameters = {},
    scripts,
  }: Example) {
    const common = { source: source('play/site.yaml'), agent: { name: '{{ .inputs.agent }}' } };
    const text = blueprint({
      inputs: {
        agent: { type: 'agent' },
        ...Object.fromEntries(Object.keys(inputs).map((name) => [name, { type: 'string' }])),
      },
      outputs: Object.fromEntries(
        (spec.outputs ?? []).map((name) => [name, { value: `{{ .grains.it.outputs.${name} }}` }]),
      ),
      grains: { ...grains, it: { kind: 'ansible', 'depends-on': dependsOn, spec: { ...common, ...spec } } },
    });
    const space = await server.createSpace({ ...files, 'blueprints/example.yaml': text });
    for (const [name, value] of Object.entries(parameters))
      await server.call('POST', `${space.path}/settings/parameters`, { name, value, sensitive: true });
    if (scripts) {
      const { path } = await createRepository(scripts);
      await server.call('POST', `${space.path}/repositories`, {
        repository_name: 'scripts',
        repository_url: path,
      });
    }
    return deployed(await space.launch('example', inputs));
  }

  async function deployed(environment: ReturnType<TestServer['environmentAt']>) {
    const { computed_status, state } = await environment.settled();
    expect(computed_status, JSON.stringify(state)).toBe('Active');
    return {
      ...environment,
      outputs: Object.fromEntries(state.outputs.map(({ name, value }) => [name, value])),
    };
  }

  test('discovery: a generated blueprint with a text, a list and a dict', async () => {
    const space = await server.createSpace({
      'base/site.yaml': playbook(exporting({ result: '{{ crop }} {{ fields | last }} {{ barn.sign }}' })),
      'base/settings/farm': "crop: rye\nfields: [north, south]\nbarn: { sign: '{{ crop | upper }}' }",
    });
    expect((await deployed(await space.launch('base-site'))).outputs).toEqual({ result: 'rye south RYE' });
  });

  test('installing requirements: requirements.yaml beside the playbook', async () => {
    const { path } = await createRepository(role('installed', 'indeed'));
    const { outputs } = await launch({
      spec: { outputs: ['installed'] },
      files: {
        'play/requirements.yaml': stringify([{ src: `git+file://${path}`, name: 'fetched' }]),
        'play/site.yaml': play({ hosts: 'localhost', roles: ['fetched'] }),
      },
    });
    expect(outputs).toEqual({ installed: 'indeed' });
  });

  test("scripts: another repository's script writes the vault password file", async () => {
    const vault = await readFile(new URL('../../../examples/vault/vars/recipe.vault', import.meta.url));
    const environment = await launch({
      parameters: { vault_pass: 'open sesame' },
      scripts: { 'vault.sh': '#!/bin/bash\necho "$1" | tee .vault_pass.txt\n' },
      spec: {
        'command-arguments': '--vault-password-file ~/.vault_pass.txt',
        scripts: {
          'pre-ansible-run': { source: source('vault.sh', 'scripts'), arguments: '{{ .params.vault_pass }}' },
        },
        outputs: ['recipe'],
      },
      files: {
        'play/recipe.vault': vault,
        'play/site.yaml': play({
          hosts: 'localhost',
          vars_files: ['recipe.vault'],
          tasks: [exporting({ recipe: "{{ recipe == 'Flour, water, salt and time' }}" })],
        }),
      },
    });
    expect(environment.outputs).toEqual({ recipe: 'true' });
    expect(await environment.log('it')).not.toContain('open sesame');
  });

  test("source: a link to a playbook's page, in a repository that is not connected", async () => {
    const demo = await createRepository({ 'deep/down/web.yaml': playbook(exporting({ from: 'the link' })) });
    const { url } = await startGitServer({ demo });
    const { outputs } = await launch({
      files: {},
      spec: { source: { path: `${url}/team/demo/blob/main/deep/down/web.yaml` }, outputs: ['from'] },
    });
    expect(outputs).toEqual({ from: 'the link' });
  });

  test('source: a playbook in a connected repository', async () => {
    const { outputs } = await launch({
      files: {},
      scripts: { 'deep/down/web.yaml': playbook(exporting({ core: 'core {{ ansible_version.full }}' })) },
      spec: { source: source('deep/down/web.yaml', 'scripts'), outputs: ['core'] },
    });
    expect(outputs.core).toContain(`core ${version}.`);
  });

  test("inputs: another grain's output is the play's hosts, and parameters are variables", async () => {
    const file =
      process.platform === 'linux'
        ? "'/var/run/ansible/inputs/inputs.json'"
        : "lookup('env', 'GRAINYARD_INPUTS_FILE')";
    const { outputs } = await launch({
      parameters: { login: 'gardener' },
      grains: { vm: { kind: 'ansible', spec: { source: source('vm.yaml'), outputs: ['address'] } } },
      dependsOn: 'vm',
      spec: {
        inputs: [{ nodes: '{{ grains.vm.outputs.address }}' }, { username: '{{ .params.login }}' }],
        outputs: ['seen', 'listed'],
      },
      files: {
        'vm.yaml': playbook(exporting({ address: 'vm.invalid' })),
        'play/site.yaml': play({
          hosts: '{{ nodes }}',
          tasks: [
            exporting({
              seen: '{{ inventory_hostname }} {{ username | length }}',
              listed: `{{ lookup('file', ${file}) | from_json | join(' ') }}`,
            }),
          ],
        }),
      },
    });
    expect(outputs).toEqual({ seen: 'vm.invalid 8', listed: 'nodes username' });
  });

  test("inventory-file: a host's variable outranks its group's", async () => {
    const environment = await launch({
      spec: {
        'inventory-file': { all: { hosts: { east: { crop: 'rye' }, west: null }, vars: { crop: 'oats' } } },
      },
      files: {
        'play/site.yaml': play({
          hosts: 'all',
          tasks: [{ debug: { msg: '{{ inventory_hostname }} grows {{ crop }}' } }],
        }),
      },
    });
    const log = await environment.log('it');
    expect(log).toContain('east grows rye');
    expect(log).toContain('west grows oats');
  });

  test('outputs: registered results are exported', async () => {
    const { outputs } = await launch({
      spec: { outputs: ['first', 'second'] },
      files: {
        'play/site.yaml': playbook(
          { command: 'echo sown', register: 'sowing' },
          { debug: { msg: 'reaped' }, register: 'reaping' },
          exporting({ first: '{{ sowing }}', second: '{{ reaping }}' }),
        ),
      },
    });
    expect(JSON.parse(outputs.first)).toMatchObject({ stdout: 'sown', rc: 0 });
    expect(JSON.parse(outputs.second)).toMatchObject({ msg: 'reaped' });
  });

  test('command-arguments: --skip-tags and --force-handlers', async () => {
    const tasks = [
      { debug: { msg: 'tagged ran' }, tags: ['deploy'] },
      { debug: { msg: 'changing' }, changed_when: true, notify: 'tidy' },
      { fail: { msg: 'on purpose' } },
    ];
    const handlers = [{ name: 'tidy', debug: { msg: 'handler ran' } }];
    const spec = { source: source('site.yaml'), 'command-arguments': '--skip-tags deploy --force-handlers' };
    const space = await server.createSpace({
      'site.yaml': play({ hosts: 'localhost', tasks, handlers }),
      'blueprints/example.yaml': blueprint({ grains: { it: { kind: 'ansible', spec } } }),
    });
    const environment = await space.launch('example');
    await environment.settled();
    const log = await environment.log('it');
    expect(log).toMatch(/on purpose.*handler ran/s);
    expect(log).not.toContain('tagged ran');
  });

  test.each([
    ['--skip-tags deploy --version', `[core ${version}.`],
    ['--skip-tags deploy', 'good morning'],
  ])('command-arguments: a role on a local connection, with %s', async (words, printed) => {
    const spec = { 'command-arguments': words, 'env-vars': [], 'inventory-file': localGroup };
    expect(await (await launch({ spec, files: greetingRole })).log('it')).toContain(printed);
  });

  test('on-destroy: its own playbook, inputs, tags, inventory and script', async () => {
    const record = join(await temporaryFolder(), 'record');
    const tasks = (...tags: string[]) =>
      tags.map((tag) => ({
        raw: `echo ${tag} {{ vm }} {{ group_names | first | default('-') }} $TOKEN $READY >> ${record}`,
        tags: [tag],
      }));
    const environment = await launch({
      inputs: { 'vm-name': 'silo' },
      parameters: { token: 'a-token' },
      scripts: { 'ready.sh': 'export READY=ready' },
      files: {
        'play/site.yaml': playbook(...tasks('deploy', 'destroy')),
        'play/down.yaml': playbook(...tasks('deploy', 'destroy')),
      },
      spec: {
        'env-vars': [{ TOKEN: '{{ .params.token }}' }],
        inputs: [{ vm: '{{ .inputs.vm-name }}' }],
        'command-arguments': '--tags deploy',
        'on-destroy': {
          source: source('play/down.yaml'),
          inputs: [{ vm: 'old-{{ .inputs.vm-name }}' }],
          'command-arguments': '--tags destroy',
          'inventory-file': localGroup,
          scripts: { 'pre-ansible-run': { source: source('ready.sh', 'scripts') } },
        },
      },
    });
    expect((await environment.end()).computed_status).toBe('Ended');
    expect(await readFile(record, 'utf8')).toBe(
      'deploy silo - a-token\ndestroy old-silo localhost a-token ready\n',
    );
  });
});
