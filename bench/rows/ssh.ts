import { deepEqual } from 'node:assert/strict';
import { readdir, readFile } from 'node:fs/promises';
import { delimiter, join } from 'node:path';
import { execa } from 'execa';
import { takeFiles } from '../../test/support/sudo-host.ts';
import { requireTool } from '../../test/support/tools.ts';
import { type Contender, race, ratios } from '../race.ts';
import { addRepository } from '../repository.ts';
import type { Bench, Row, Verdict } from '../row.ts';
import { launching, SPACE, startServer } from '../server.ts';
import { startHosts } from '../ssh-hosts.ts';

/** The release that Debian's Mitogen works with. */
const WITH_MITOGEN = '2.14';

const tasks = [
  { file: { path: '/srv/app', state: 'directory', mode: '755' } },
  { file: { path: '/srv/app/conf.d', state: 'directory', mode: '755' } },
  { template: { src: 'app.conf.j2', dest: '/srv/app/app.conf', mode: '644' }, notify: 'restart' },
  { copy: { src: 'motd', dest: '/srv/app/motd', mode: '644' } },
  { copy: { content: 'level=info\n', dest: '/srv/app/conf.d/log.conf', mode: '600' } },
  { lineinfile: { path: '/srv/app/app.conf', line: 'ready=true' } },
  { lineinfile: { path: '/srv/app/conf.d/log.conf', regexp: '^level=', line: 'level=debug' } },
  { blockinfile: { path: '/srv/app/motd', block: 'Managed' } },
  { file: { src: '/srv/app/app.conf', dest: '/srv/app/current', state: 'link' } },
  { stat: { path: '/srv/app/current' }, register: 'link' },
  { find: { paths: '/srv/app', patterns: '*.conf', recurse: true }, register: 'found' },
  { copy: { content: '{{ found.matched }} {{ link.stat.islnk }}', dest: '/srv/app/found', mode: '644' } },
];
const handlers = [{ name: 'restart', command: "sh -c 'echo restarted >/srv/app/state'" }];

const expectedFiles = (host: string, uid: number) => ({
  'app/app.conf': `${uid} 644 ${host} runs Linux\nready=true\n`,
  'app/conf.d/log.conf': `${uid} 600 level=debug\n`,
  'app/current': '/srv/app/app.conf',
  'app/found': `${uid} 644 2 True`,
  'app/motd': `${uid} 644 Hello\n# BEGIN ANSIBLE MANAGED BLOCK\nManaged\n# END ANSIBLE MANAGED BLOCK\n`,
  'app/state': `${uid} 644 restarted\n`,
});

export const row: Row = {
  title: 'Facts, 12 tasks and a handler on 2 SSH hosts',
  async *measure(bench) {
    for (const ansible of new Set([...bench.ansibles.slice(0, 1), ...bench.ansibles.slice(-1)]))
      for (const roundTripMs of [0, 20])
        for (const become of [false, true]) yield measure(bench, { ...ansible, roundTripMs, become });
  },
};

interface Case {
  version: string;
  bin: string;
  roundTripMs: number;
  become: boolean;
}

async function measure(bench: Bench, { version, bin, roundTripMs, become }: Case): Promise<Verdict> {
  const server = await startServer(bench, bin);
  const { hosts, key } = await startHosts(bench, 2, roundTripMs);
  const data = { private_key: await readFile(key, 'utf8') };
  const credential = { name: 'bench', cloud_type: 'ssh', credential_data: data };
  await server.call('POST', `${SPACE}/settings/credentialstore`, credential);
  const inventory = {
    all: {
      hosts: Object.fromEntries(hosts.map(({ port }, index) => [`host${index}`, { ansible_port: port }])),
      vars: { ansible_host: '127.0.0.1', ansible_user: 'deploy' },
    },
  };
  const spec = { source: { path: 'site.yml' }, 'inventory-file': inventory, authentication: ['bench'] };
  const repository = await addRepository(bench, server, {
    'site.yml': [{ hosts: 'all', become, tasks, handlers }],
    'app.conf.j2': Buffer.from('{{ inventory_hostname }} runs {{ ansible_facts.system }}\n'),
    motd: Buffer.from('Hello\n'),
    'hosts.yml': inventory,
    'blueprints/ssh.yaml': { spec_version: 2, grains: { site: { kind: 'ansible', spec } } },
  });

  async function checkFiles(): Promise<void> {
    for (const [index, { srv }] of hosts.entries())
      deepEqual(await takeFiles(srv), expectedFiles(`host${index}`, become ? 0 : 4242));
  }

  const HOME = await bench.folder();
  bench.defer(() => disconnect(HOME));
  const byHand = (name: string, settings: Record<string, string>): Contender => ({
    name,
    async run() {
      const env = {
        ...{ HOME, PATH: [bin, process.env.PATH].join(delimiter), LANG: 'C.UTF-8', ...settings },
        // Keeps ssh away from the files of whoever runs this.
        ANSIBLE_SSH_COMMON_ARGS: `-F /dev/null -o StrictHostKeyChecking=accept-new -o UserKnownHostsFile=${key}.hosts`,
      };
      const options = { cwd: repository, env, extendEnv: false, stdin: 'ignore' } as const;
      await execa(options)`ansible-playbook site.yml -i hosts.yml --private-key ${key}`;
      return () => disconnect(HOME).then(checkFiles);
    },
  });
  const timings = await race(
    [
      launching(server, 'ssh', checkFiles),
      byHand('stock settings', {}),
      byHand('pipelining', { ANSIBLE_PIPELINING: 'true' }),
      ...(version === WITH_MITOGEN ? [byHand('Mitogen', mitogenSettings())] : []),
    ],
    bench.rounds,
  );
  const [ours, ...baselines] = timings;
  const targets: Record<string, number> = {
    Mitogen: 0.9,
    ...(roundTripMs > 0 && { 'stock settings': 0.33 }),
  };
  return {
    name: `ansible-core ${version}, ${roundTripMs} ms, ${become ? 'with' : 'without'} become`,
    details: timings.map(({ summary }) => summary),
    figures: baselines.flatMap((baseline) => ratios(ours, baseline, targets[baseline.name])),
  };
}

function mitogenSettings(): Record<string, string> {
  const plugins = 'mitogen/debian/usr/lib/python3/dist-packages/ansible_mitogen/plugins/strategy';
  return {
    ANSIBLE_STRATEGY: 'mitogen_linear',
    ANSIBLE_STRATEGY_PLUGINS: requireTool(plugins, 'npm run bench'),
  };
}

/** Stock Ansible keeps its connections for a minute, and each round must log in as Grainyard does. */
async function disconnect(home: string): Promise<void> {
  const sockets = join(home, '.ansible', 'cp');
  for (const name of await readdir(sockets).catch(() => [])) {
    await execa({ reject: false })`ssh -F /dev/null -S ${join(sockets, name)} -O exit unused.invalid`;
  }
}
