import { readdir, utimes } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { stringify } from 'yaml';
import { exporting, playbook } from '../../support/client.ts';
import { createRepository } from '../../support/git.ts';
import { runGrain, temporaryFolder } from '../../support/grain.ts';
import { ansiblesInPass } from '../../support/tools.ts';
import {
  collection,
  importable,
  printed,
  role,
  writeCollection,
  writeTarball,
  writeTree,
  writeWheel,
} from './packages.ts';

const including = (...names: string[]) => names.map((name) => ({ include_role: { name } }));
const installsIn = (...runs: { log: string }[]) =>
  runs.flatMap(({ log }) => log.match(/Installing \S+ with \S+/g) ?? []).sort();

describe.each(ansiblesInPass)('ansible-core $version', ({ bin }) => {
  // So that pip3 belongs to the same Python as Ansible, as on an agent.
  const env = { PATH: `${bin}:/usr/bin:/bin` };

  test('roles, collections and libraries are installed once for two parallel runs, and not again for a third', async () => {
    const [roles, collections] = [
      await createRepository(role('git_role')),
      await createRepository(collection('git')),
    ];
    const version = await roles.head();
    await roles.commit(role('git_role', 'too new'));
    const files = await writeTree(await temporaryFolder(), {
      'web/requirements.yml': stringify({
        roles: [
          { src: `git+file://${roles.path}`, name: 'git_role', version },
          { src: 'vendor/packed_role.tar.gz' },
        ],
        collections: [
          'torque.collections',
          { name: `file://${collections.path}`, type: 'git', version: await collections.head() },
          { name: 'vendor/packed.tar.gz', type: 'file' },
        ],
      }),
      'web/requirements.txt': '--find-links wheels\nrye==1.0\n-r ../more.txt\n',
      'more.txt': './web/wheels/oats-1.0-py3-none-any.whl # by path\n',
      'web/lookup_plugins/importable.py': importable['lookup_plugins/importable.py'],
      'web/library/uses_rye.py': [
        'import rye',
        'from ansible.module_utils.basic import AnsibleModule',
        'AnsibleModule({}).exit_json(library=rye.__name__)',
      ].join('\n'),
      'web/site.yml': playbook(
        ...including('git_role', 'packed_role', 'local.git.main', 'local.packed.main'),
        { uses_rye: {}, register: 'used' },
        exporting({
          module: '{{ used.library }}',
          plugin: "{{ query('importable', 'oats') }}",
          command: printed('rye'),
        }),
      ),
    });
    await writeTarball(join(files, 'web/vendor/packed_role.tar.gz'), role('packed_role'));
    await writeCollection(join(files, 'web/vendor/packed.tar.gz'), 'packed');
    for (const [name, release] of [
      ['rye', '1.0'],
      ['rye', '2.0'],
      ['oats', '1.0'],
    ] as const)
      await writeWheel(join(files, 'web/wheels'), name, release);
    const agentDirectory = await temporaryFolder();
    const run = (environmentId: string) =>
      runGrain({ path: 'web/site.yml', files, env, agentDirectory, environmentId });

    const parallel = await Promise.all([run('a'), run('b')]);
    const later = await run('c');
    for (const { outcome } of [...parallel, later]) {
      expect(outcome.error).toBeUndefined();
      expect(outcome.outputs).toEqual({
        ...{ git_role: true, packed_role: true, git: true, packed: true },
        ...{ module: 'rye', plugin: [true], command: 'rye 1.0' },
      });
    }
    expect(installsIn(...parallel)).toEqual([
      'Installing web/requirements.txt with pip',
      'Installing web/requirements.yml with ansible-galaxy',
    ]);
    expect(installsIn(later)).toEqual([]);
  });

  test("what a grain installs serves its environment's later grains, and no other's", async () => {
    const vendor = await temporaryFolder();
    const wheel = await writeWheel(vendor, 'barley');
    const packed = await writeCollection(join(vendor, 'own.tar.gz'), 'own');
    const tarball = await writeTarball(join(vendor, 'role.tar.gz'), role('own_role'));
    const found = exporting({
      library: "{{ query('importable', 'barley') }}",
      command: printed('barley || true'),
    });
    const files = {
      ...importable,
      'install.yml': playbook(
        { command: `pip3 install ${wheel}` },
        { command: `ansible-galaxy collection install ${packed}` },
        { command: `ansible-galaxy role install ${tarball},,own_role` },
      ),
      'site.yml': playbook(found, ...including('own_role', 'local.own.main')),
    };
    const place = { files, env, agentDirectory: await temporaryFolder() };

    expect((await runGrain({ ...place, path: 'install.yml' })).outcome.error).toBeUndefined();
    const [same, other] = await Promise.all([
      runGrain(place),
      runGrain({ ...place, environmentId: 'other' }),
    ]);
    expect(same.outcome.error).toBeUndefined();
    expect(same.outcome.outputs).toEqual({
      library: [true],
      command: 'barley 1.0',
      own_role: true,
      own: true,
    });
    expect(other.outcome.outputs).toEqual({ library: [false], command: '' });
    expect(other.outcome.error?.message).toContain('own_role');
  });
});

test('an unpinned role is installed afresh after an hour, and a pinned one is kept', async () => {
  const repository = await createRepository(role('release', 'old'));
  const commit = await repository.head();
  const agentDirectory = await temporaryFolder();
  const run = (version: string) =>
    runGrain({
      agentDirectory,
      files: {
        'requirements.yaml': stringify([{ src: repository.path, scm: 'git', name: 'app', version }]),
        'site.yml': playbook(...including('app')),
      },
    });
  const runBoth = () => Promise.all([run('main'), run(commit)]);

  expect(installsIn(...(await runBoth()))).toHaveLength(2);
  await repository.commit(role('release', 'new'));
  expect((await run('main')).outcome.outputs).toEqual({ release: 'old' });

  const entries = join(agentDirectory, 'cache/space/entries');
  const earlier = new Date(Date.now() - 61 * 60 * 1000);
  for (const key of await readdir(entries)) await utimes(join(entries, key, '1'), earlier, earlier);
  const [unpinned, pinned] = await runBoth();
  expect(unpinned.outcome.outputs).toEqual({ release: 'new' });
  expect(pinned.outcome.outputs).toEqual({ release: 'old' });
  expect(installsIn(pinned)).toEqual([]);
});

test('a tarball that changes under the same name is installed again', async () => {
  const files = await writeTree(await temporaryFolder(), {
    'requirements.yml': '- app.tar.gz',
    'site.yml': playbook(...including('app')),
  });
  const agentDirectory = await temporaryFolder();
  for (const release of ['old', 'new']) {
    await writeTarball(join(files, 'app.tar.gz'), role('release', release));
    expect((await runGrain({ files, agentDirectory })).outcome.outputs).toEqual({ release });
  }
});

test('listing torque.collections alone starts no installer', async () => {
  const run = await runGrain({
    files: {
      'requirements.yml': 'collections: [{ name: torque.collections, version: ">=1.0.0" }]',
      'site.yml': playbook(exporting({ done: true })),
    },
  });
  expect(run.outcome.outputs).toEqual({ done: true });
  expect(installsIn(run)).toEqual([]);
});

test.each([
  ['requirements.yml', '- { src: /no/such/repository, scm: git, name: lost }', '/no/such/repository'],
  ['requirements.txt', 'millet==9', 'millet==9'],
])("a failure to install %s stops the run with the installer's words", async (path, text, mention) => {
  await expect(runGrain({ files: { [path]: text, 'site.yml': playbook() } })).rejects.toMatchObject({
    problems: [{ code: 'requirements_failed', path, message: expect.stringContaining(mention) }],
  });
});

test('a run is not handed what another fetched with settings that it lacks', async () => {
  const wheels = await temporaryFolder();
  await writeWheel(wheels, 'rye');
  const place = {
    agentDirectory: await temporaryFolder(),
    files: { 'requirements.txt': 'rye==1.0', 'site.yml': playbook() },
  };
  const first = await runGrain({ ...place, spec: `env-vars: { PIP_FIND_LINKS: '${wheels}' }` });
  expect(first.outcome.error).toBeUndefined();
  await expect(runGrain(place)).rejects.toMatchObject({ problems: [{ code: 'requirements_failed' }] });
});
