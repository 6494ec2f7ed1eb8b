import { describe, expect, test } from 'vitest';
import { stringify } from 'yaml';
import { runGrain, type Tree } from '../../support/grain.ts';
import { ansiblesInPass, defaultAnsible } from '../../support/tools.ts';

/** Each host prints where Ansible would connect to, and nothing connects. */
const say = {
  debug: { msg: 'at {{ inventory_hostname }}/{{ ansible_host | default(inventory_hostname) }}.' },
};
const play = (hosts: string, more = {}) => ({ hosts, gather_facts: false, tasks: [say], ...more });
const hostsIn = (log: string) => [...log.matchAll(/"at (\S+)\."/g)].map(([, host]) => host).sort();

const repository = {
  'ansible.cfg': '[defaults]\ninventory = prod\n',
  prod: '[web]\nweb1 ansible_host=prod-1\nweb9 ansible_host=prod-9\n',
  staging: '[web]\nweb1 ansible_host=stage-1\nweb2 ansible_host=stage-2\n[db]\ndb1 ansible_host=stage-3\n',
  'site.yml': stringify([play('web')]),
  'down.yml': stringify([play('all')]),
};
const BOTH = ['web1/stage-1', 'web2/stage-2'];
const FIRST = ['web1/stage-1'];
const staging = { 'command-arguments': '-i staging' };
const script = { scripts: { 'pre-ansible-run': { source: { path: 'choose.sh' } } } };

interface Case {
  path?: string;
  spec?: object;
  down?: object;
  files?: Tree;
  /** What has changed by the time of the teardown. */
  later?: Tree;
}

async function deployAndDestroy({ path, spec, down, files, later }: Case, bin = defaultAnsible.bin) {
  const grain = {
    bin,
    path,
    spec: stringify({ ...spec, 'on-destroy': { source: { path: 'down.yml' }, ...down } }),
    files: { ...repository, ...files },
  };
  const { deployment } = await runGrain(grain);
  const { outcome, log } = await runGrain({
    ...grain,
    files: { ...grain.files, ...later },
    phase: 'destroy',
    deployment,
  });
  return { ...outcome, log, hosts: hostsIn(log) };
}

const everyVersion: [string, Case, string[]][] = [
  ['-i and --limit', { spec: { 'command-arguments': '-i staging --limit web1' } }, FIRST],
  [
    '-e, for the hosts of both playbooks',
    {
      spec: { 'command-arguments': '-i staging -e target=web1' },
      files: { 'site.yml': stringify([play('{{ target }}')]), 'down.yml': stringify([play('{{ target }}')]) },
    },
    FIRST,
  ],
  [
    'an input that the address uses',
    {
      spec: { ...staging, inputs: { stage: 'test' } },
      files: { staging: `[web]\nweb1 ansible_host="{{ stage | default('prod') }}-1"\n` },
    },
    ['web1/test-1'],
  ],
  [
    'add_host',
    {
      files: {
        'site.yml': stringify([
          play('localhost', { tasks: [{ add_host: { name: 'vm', groups: 'made', ansible_host: 'new-1' } }] }),
          play('made'),
        ]),
        'down.yml': stringify([play('made,web')]),
      },
    },
    ['vm/new-1'],
  ],
];

describe.each(ansiblesInPass)('ansible-core $version', ({ bin }) => {
  test.each(everyVersion)("a teardown acts on the deploy's hosts, chosen by %s", async (_, grain, hosts) => {
    expect(await deployAndDestroy(grain, bin)).toMatchObject({ hosts, warnings: [] });
  });
});

test.each<[string, Case, string[]]>([
  [
    'an inventory-file',
    { spec: { 'inventory-file': { web: { hosts: { web1: { ansible_host: 'x' } } } } } },
    ['web1/x'],
  ],
  [
    'a list of hosts',
    { spec: { 'command-arguments': '-i a,b' }, files: { 'site.yml': stringify([play('all')]) } },
    ['a/a', 'b/b'],
  ],
  [
    "the ansible.cfg beside the deploy's playbook",
    {
      path: 'test/site.yml',
      files: {
        'test/site.yml': repository['site.yml'],
        'test/ansible.cfg': '[defaults]\ninventory = ../staging\n',
      },
    },
    BOTH,
  ],
  [
    'a script that exports it',
    { spec: script, files: { 'choose.sh': 'export ANSIBLE_INVENTORY="$(dirname "$0")/staging"' } },
    BOTH,
  ],
  [
    'a script that writes it',
    {
      spec: { ...script, 'command-arguments': '-i ~/hosts' },
      files: { 'choose.sh': 'printf "[web]\\nmade" > hosts' },
    },
    ['made/made'],
  ],
  [
    "an input that is its play's hosts",
    {
      spec: { ...staging, inputs: { target: 'web1' } },
      files: { 'site.yml': stringify([play('{{ target }}')]) },
    },
    FIRST,
  ],
  [
    'an input, with no inventory',
    {
      spec: { inputs: { nodes: 'a,b' } },
      files: { 'ansible.cfg': '', 'site.yml': stringify([play('{{ nodes }}')]) },
    },
    ['a/a', 'b/b'],
  ],
  [
    '--tags and when',
    {
      spec: { 'command-arguments': '-i staging --tags web' },
      files: {
        'site.yml': stringify([
          play('db'),
          play('web', { tasks: [{ ...say, tags: 'web', when: "inventory_hostname == 'web1'" }] }),
        ]),
      },
    },
    FIRST,
  ],
  [
    'an inventory that now leads elsewhere',
    { spec: staging, later: { staging: `${repository.prod}web2` } },
    BOTH,
  ],
])("a teardown acts on the deploy's hosts, chosen by %s", async (_, grain, hosts) => {
  const result = await deployAndDestroy(grain);
  expect(result, result.log).toMatchObject({ hosts, warnings: [] });
});

test.each<[string, Case, string[]]>([
  ['-i', { down: { 'command-arguments': '-i other,' } }, ['other/other']],
  ['an inventory-file', { down: { 'inventory-file': { all: { hosts: { other: null } } } } }, ['other/other']],
  [
    'ANSIBLE_INVENTORY',
    {
      down: { 'env-vars': { ANSIBLE_INVENTORY: 'other' }, ...script },
      files: { 'choose.sh': 'echo lb > other' },
    },
    ['lb/lb'],
  ],
  ['--limit', { down: { 'command-arguments': '--limit db1' } }, ['db1/stage-3']],
  [
    'an input',
    { down: { inputs: { nodes: 'db1,other' } }, files: { 'down.yml': stringify([play('{{ nodes }}')]) } },
    ['db1/stage-3', 'other/other'],
  ],
])('a teardown keeps the hosts that it names by %s', async (_, grain, hosts) => {
  expect(await deployAndDestroy({ spec: staging, ...grain })).toMatchObject({ hosts });
});

test("the deploy's scripts are not repeated when its inventory is in the repository", async () => {
  const { log } = await deployAndDestroy({ spec: { ...staging, ...script }, files: { 'choose.sh': 'true' } });
  expect(log).not.toContain('choose.sh');
});

test('hosts that the teardown cannot or may not reach are named', async () => {
  const { warnings, hosts } = await deployAndDestroy({
    spec: staging,
    files: { 'down.yml': stringify([play('web'), play('db')]) },
    later: { staging: repository.staging.replace(/web2.*\n/, '') },
  });
  expect(hosts).toEqual(FIRST);
  expect(warnings).toMatchObject([
    { code: 'hosts_left_behind', message: expect.stringContaining('web2 (stage-2)') },
    { code: 'hosts_not_deployed', message: expect.stringContaining('db1') },
  ]);
});

test('a deploy that never found its inventory leaves nothing to tear down', async () => {
  const { error, hosts } = await deployAndDestroy({ spec: { 'command-arguments': '-i stagin' } });
  expect([error, hosts]).toEqual([undefined, []]);
});

test('a host that an update drops or moves is named by the update and the end, and is not torn down', async () => {
  const spec = stringify({ ...staging, 'on-destroy': { source: { path: 'down.yml' } } });
  const files = {
    ...repository,
    staging: '[web]\nweb1 ansible_host=moved-1\n[other]\nweb2 ansible_host=stage-2\n',
  };
  const first = await runGrain({ spec, files: repository });
  const update = await runGrain({ spec, files, deployment: first.deployment });
  const end = await runGrain({ spec, files, deployment: update.deployment, phase: 'destroy' });
  const warnings = [
    { code: 'hosts_left_behind', message: expect.stringContaining('web1 (stage-1), web2 (stage-2)') },
  ];
  expect([update.outcome, end.outcome]).toMatchObject([{ warnings }, { warnings }]);
  expect(hostsIn(end.log)).toEqual(['web1/moved-1']);
});

test.for<[string, Case, string[]]>([
  ['a group in its own --limit', { down: { 'command-arguments': '--limit db' } }, []],
  ['an exclusion in its own --limit', { down: { 'command-arguments': '--limit !web1,!web2' } }, []],
  [
    'a deploy that sorts all hosts first',
    {
      files: {
        'site.yml': stringify([
          play('all', { tasks: [{ group_by: { key: 'any' } }, { set_fact: { a: 1 } }] }),
          play('web'),
        ]),
      },
    },
    BOTH,
  ],
])('%s does not widen a teardown', async ([, given, hosts]) => {
  expect((await deployAndDestroy({ spec: staging, ...given })).hosts).toEqual(hosts);
});
