import { mkdir } from 'node:fs/promises';
import { delimiter, join } from 'node:path';
import { expect, test } from 'vitest';
import { inheritedEnvironment } from '../../../src/agent/workspace/environment.ts';
import { findProgram } from '../../../src/grains/programs.ts';
import { exporting, playbook } from '../../support/client.ts';
import { prepareGrain, runGrain, temporaryFolder } from '../../support/grain.ts';
import { ansibleVersions } from '../../support/tools.ts';

test.for(ansibleVersions)(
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

test("ANSIBLE_COLLECTIONS_PATHS applies, and relative paths find both a script's files and the project's", async () => {
  const { outcome } = await runGrain({
    bin: ansibleVersions[0]?.bin,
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
});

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
