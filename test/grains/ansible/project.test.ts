import { mkdir, writeFile } from 'node:fs/promises';
import { delimiter, join } from 'node:path';
import { expect, test } from 'vitest';
import { inheritedEnvironment } from '../../../src/agent/workspace/environment.ts';
import { findProgram } from '../../../src/grains/sdk/programs.ts';
import { exporting, playbook } from '../../support/client.ts';
import { prepareGrain, runGrain, temporaryFolder } from '../../support/grain.ts';
import { needsRoot } from '../../support/skips.ts';
import { makeKey, startSshd } from '../../support/sshd.ts';
import { ansiblesInPass, requireTool } from '../../support/tools.ts';

test.for(ansiblesInPass)(
  'variables and a vault password that Ansible $version does not find get a hint',
  async ({ bin }) => {
    const { outcome } = await runGrain({
      bin,
      path: 'playbooks/site.yml',
      spec: 'inventory-file: { all: { hosts: { localhost: } } }',
      files: {
        'group_vars/all.yml': 'size: small',
        'playbooks/site.yml': playbook({ debug: { msg: '{{ size }}' } }),
      },
    });
    expect(outcome.error?.hint).toContain('group_vars/ only when it is beside');

    const files = {
      'ansible.cfg': '[defaults]\nvault_password_file = .vault_pass\n',
      'site.yml': playbook({ ping: {} }),
    };
    expect((await runGrain({ bin, files })).outcome.error?.hint).toMatch(
      /\.gitignore.*credential of type vault/,
    );
  },
);

test.for(ansiblesInPass)(
  "ANSIBLE_COLLECTIONS_PATHS applies on $version, and relative paths find both a script's files and the project's",
  async ({ bin }) => {
    const { outcome } = await runGrain({
      bin,
      spec: 'env-vars: { ANSIBLE_COLLECTIONS_PATHS: vendor }\nscripts: { pre-ansible-run: { source: { path: write.sh } } }\ncommand-arguments: -i list',
      files: {
        'write.sh': `#!/bin/sh\necho '{"all": {"vars": ' >first`,
        rest: '{"found": "both"}}, "_meta": {"hostvars": {}}}',
        list: '#!/bin/sh\ncat first rest',
        'vendor/ansible_collections/acme/app/roles/it/tasks/main.yml': JSON.stringify([
          exporting({ found: '{{ found }}' }),
        ]),
        'site.yml': playbook({ import_role: { name: 'acme.app.it' } }),
      },
    });
    expect(outcome).toMatchObject({ outputs: { found: 'both' } });
  },
);

test.for(['--limit {{ .inputs.limit }}', '-l {{ .inputs.limit }} -v', '--tags {{ .inputs.limit }}'])(
  '%s, left empty, is refused',
  (words) => {
    expect(() =>
      prepareGrain({ spec: `command-arguments: ${JSON.stringify(words)}`, inputs: { limit: '' } }),
    ).toThrow('has no value');
  },
);

test("macOS's setting for forks reaches a run, and a folder on PATH is no tool", async () => {
  const setting = { OBJC_DISABLE_INITIALIZE_FORK_SAFETY: 'YES' };
  expect(inheritedEnvironment(setting, [])).toMatchObject(setting);
  const folder = await temporaryFolder();
  await mkdir(join(folder, 'sh'));
  expect(findProgram('sh', [folder, '/bin'].join(delimiter))).toBe('/bin/sh');
});

test("the paramiko connection gets the credential and the environment's host keys", async () => {
  const key = await makeKey();
  const web = await startSshd('web', key);
  const grain = {
    bin: requireTool('paramiko/bin'),
    spec: `inventory-file: ${JSON.stringify({ all: { hosts: { web: { ...web.vars, ansible_connection: 'paramiko_ssh' } } } })}`,
    files: { 'site.yml': '[{ hosts: web, gather_facts: false, tasks: [raw: "true"] }]' },
    logins: [{ username: 'deploy', privateKey: key.privateKey }],
  };
  const { outcome, hostKeys } = await runGrain(grain);
  expect([outcome.error, hostKeys]).toEqual([undefined, [web.hostKey]]);
  await web.changeHostKey();
  expect((await runGrain({ ...grain, hostKeys })).outcome.error?.message).toContain('host key mismatch');
});

test.for(ansiblesInPass)(
  'on $version, a stock inventory of comments leaves a play its hosts from an input',
  async (ansible, context) => {
    needsRoot(context);
    const [bin, etc] = [await temporaryFolder(), await temporaryFolder()];
    await mkdir(join(etc, 'ansible'));
    await writeFile(join(etc, 'ansible/hosts'), '# [webservers]\n');
    const mount = `mount -t overlay none -o ro,lowerdir=${etc}:/etc /etc`;
    const script = `#!/bin/sh\nexec unshare --mount sh -c '${mount} && exec "$@"' sh ${ansible.bin}/ansible-playbook "$@"\n`;
    await writeFile(join(bin, 'ansible-playbook'), script, { mode: 0o755 });
    const plays = [
      { hosts: '{{ nodes }}', gather_facts: false, tasks: [exporting({ host: '{{ inventory_hostname }}' })] },
    ];
    const { outcome } = await runGrain({
      bin,
      spec: 'inputs: { nodes: web1 }',
      files: { 'site.yml': JSON.stringify(plays) },
    });
    expect(outcome).toMatchObject({ outputs: { host: 'web1' } });
  },
);

test.for(ansiblesInPass)(
  'set_stats gives outputs on $version, also beside a torque.collections of the repository',
  async ({ bin }) => {
    const files = {
      'collections/ansible_collections/torque/collections/meta/runtime.yml': 'requires_ansible: ">=2.9"',
      'site.yml': playbook({ set_stats: { data: { ports: { web: 80 } } } }),
    };
    const { outcome, tasks } = await runGrain({ bin, files });
    expect([outcome.outputs, tasks.length]).toEqual([{ ports: { web: 80 } }, 1]);
  },
);
