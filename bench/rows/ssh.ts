import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { bareAnsible } from '../bare-ansible.ts';
import { adding, checkResults, countingBlueprint, exportingResult } from '../counting.ts';
import { type Contender, race, ratios } from '../race.ts';
import { addRepository } from '../repository.ts';
import type { Row } from '../row.ts';
import { launching, SPACE, startServer } from '../server.ts';
import { startHosts } from '../ssh-hosts.ts';

const GRAINS = 3;

const errands = [
  { file: { path: '~/work', state: 'directory' } },
  { copy: { dest: '~/work/settings', content: 'number={{ number }}\n' } },
  { lineinfile: { path: '~/work/settings', line: 'ready=true' } },
  { stat: { path: '~/work/settings' } },
  { command: "sh -c 'test -s ~/work/settings'" },
  { file: { path: '~/work', state: 'absent' } },
];
const tasks = [...errands, ...errands, ...errands, adding, exportingResult('{{ sum.stdout }}')];

export const row: Row = {
  title: '3 grains of 20 tasks on 3 SSH hosts',
  async *measure(bench) {
    for (const { version, bin } of bench.ansibles) {
      const server = await startServer(bench, bin);
      const { hosts, key } = await startHosts(bench, 3);
      const data = { private_key: await readFile(key, 'utf8') };
      const credential = { name: 'bench', cloud_type: 'ssh', credential_data: data };
      await server.call('POST', `${SPACE}/settings/credentialstore`, credential);
      const inventory = { all: { hosts } };
      const spec = { 'inventory-file': inventory, authentication: ['bench'] };
      const repository = await addRepository(bench, server, {
        'site.yml': [{ hosts: 'all', gather_facts: false, tasks }],
        'hosts.yml': inventory,
        'blueprints/ssh.yaml': countingBlueprint(GRAINS, true, spec),
      });
      const env = {
        ANSIBLE_INVENTORY: 'hosts.yml',
        ANSIBLE_PRIVATE_KEY_FILE: key,
        // Keeps ssh away from the files of whoever runs this.
        ANSIBLE_SSH_COMMON_ARGS: `-F /dev/null -o StrictHostKeyChecking=accept-new -o UserKnownHostsFile=${key}.hosts`,
      };
      const bare = await bareAnsible(bench, { bin, repository, count: GRAINS, env });
      bench.defer(() => disconnect(bare.home));
      const stock: Contender = {
        name: 'stock settings',
        run: () => bare.loop.run().then((check) => () => disconnect(bare.home).then(check)),
      };
      const timings = await race([launching(server, 'ssh', checkResults(GRAINS)), stock], bench.rounds);
      const [ours, ...baselines] = timings;
      yield {
        name: `ansible-core ${version}`,
        details: timings.map(({ summary }) => summary),
        figures: baselines.flatMap((baseline) => ratios(ours, baseline, 0.85)),
      };
    }
  },
};

/** Stock Ansible keeps its connections for a minute. They serve its next playbook, but not its next round. */
async function disconnect(home: string): Promise<void> {
  const sockets = join(home, '.ansible', 'cp');
  for (const name of await readdir(sockets).catch(() => [])) {
    await execa({ reject: false })`ssh -F /dev/null -S ${join(sockets, name)} -O exit unused.invalid`;
  }
}
