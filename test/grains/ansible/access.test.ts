import { describe, expect, test } from 'vitest';
import { stringify } from 'yaml';
import { addHosts } from '../../../src/grains/ansible/workflow/hosts.ts';
import type { BoundEnvironment } from '../../../src/grains/sdk/bound.ts';
import { prepareGrain, runGrain, runJob } from '../../support/grain.ts';
import { makeKey, startSshd } from '../../support/sshd.ts';
import { ansiblesInPass } from '../../support/tools.ts';
import { exporting } from './remote.ts';

const env = { ANSIBLE_SSH_EXECUTABLE: 'ssh' };
const play = (hosts: string, tasks: object[], more = {}) => ({ hosts, gather_facts: false, tasks, ...more });

describe.each(ansiblesInPass)('ansible-core $version', ({ bin }) => {
  test("a workflow logs in as a deploy did that had ansible.cfg, a key file and a script's ssh config", async () => {
    const key = await makeKey();
    const [web, db] = await Promise.all([startSshd('web', key), startSshd('db', key)]);
    const config = `Host db1\n HostName 127.0.0.1\n Port ${String(db.port)}\n`;
    const { outcome, deployment, hostKeys } = await runGrain({
      ...{ bin, env },
      spec: stringify({ scripts: { 'pre-ansible-run': { source: { path: 'login.sh' } } } }),
      files: {
        'ansible.cfg': '[defaults]\ninventory = hosts\nremote_user = other\nprivate_key_file = ~/key\n',
        hosts: `[web]\nweb1 ansible_port={{port}} port=${String(web.port)}\nspare\n[db]\ndb1\n[site:children]\nweb\n`,
        'group_vars/web.yml': 'ansible_host: 127.0.0.1\napp_password: not-for-workflows\n',
        'login.sh': `umask 077; echo '${key.privateKey}' > ~/key; echo '${config}' > ~/.ssh/config\n`,
        'site.yml': stringify([
          play('web1,db1', [{ raw: 'true' }, { group_by: { key: 'sorted' } }]),
          play('web1', [{ debug: { msg: 'an API call' } }], { connection: 'local' }),
        ]),
      },
    });
    expect(outcome.error).toBeUndefined();
    expect(JSON.stringify(deployment)).not.toContain('not-for-workflows');

    const grain = { path: 'app', kind: 'ansible', agent: 'default', deployment, resources: [] };
    const bound: BoundEnvironment = {
      ...{ name: 'shop', agent: 'default', resourceTypes: [], secrets: [], maySeeSecrets: true },
      grains: [{ ...grain, loadCredentials: () => Promise.resolve([]) }],
    };
    const own = prepareGrain({})?.job ?? { steps: [] };
    await expect(addHosts(own, [], { ...bound, maySeeSecrets: false })).rejects.toThrow('may not see');
    await expect(addHosts(own, [], { ...bound, agent: 'edge' })).rejects.toThrow('from the agent "default"');

    const tasks = [
      { raw: 'printf %s "$USER@$MACHINE"', register: 'who' },
      exporting('{{ {inventory_hostname: [who.stdout] + group_names} }}'),
    ];
    const local = { raw: 'test -z "$MACHINE"' };
    const { job } = await addHosts(own, [], bound);
    const files = {
      'site.yml': stringify([play('all', tasks), play('web1', [local], { connection: 'local' })]),
    };
    expect((await runJob(job, { bin, env, hostKeys, files })).outcome).toEqual({
      ...{ exitCode: 0, warnings: [] },
      outputs: { web1: ['other@web', 'site', 'sorted', 'web'], db1: ['other@db', 'db', 'sorted'] },
    });
  });
});
