import { writeFile } from 'node:fs/promises';
import { delimiter, join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { ansibleGrain, blueprint, exporting, shellGrain } from '../../support/client.ts';
import { startTestServer, temporaryDirectory } from '../../support/server.ts';
import { ansiblesInPass } from '../../support/tools.ts';

const passwordFile = join(await temporaryDirectory(), 'password');
await writeFile(passwordFile, 'sesame');

async function encrypt(text: string) {
  const options = ['encrypt', '--vault-password-file', passwordFile, '--output', '-'];
  return (await execa('ansible-vault', options, { input: text, stderr: 'ignore' })).stdout;
}

const NAMES = ['group', 'inline', 'extra', 'listed', 'included', 'inventory', 'role'];
const content = `${NAMES.map((name) => `{{ in_${name} }}`).join(' ')} {{ lookup('file', 'whole.txt') }} {{ lookup('file', 'one.env')[4:] }} {{ user }}:{{ port }} {{ tls }}\n`;
const tasks = [
  { include_vars: 'included.yml' },
  { copy: { content, dest: '~/app.conf', mode: '0600' } },
  exporting({ login: '{{ user }}:{{ in_group }}', user: '{{ user }}' }),
];
const files = {
  password: 'sesame',
  hosts: await encrypt(
    '[web]\nweb1 ansible_connection=local\n[web:vars]\nin_inventory=canary-of-inventory\n',
  ),
  'group_vars/web/vault.yml': await encrypt('in_group: canary-of-group\nuser: app\nport: 22\ntls: false\n'),
  'group_vars/web/plain.yml': `in_inline: !vault |\n${(await encrypt('canary-inline')).replace(/^/gm, '  ')}\n`,
  'extra.yml': await encrypt('in_extra: canary-of-extra'),
  'listed.yml': await encrypt('nested: { list: [canary-listed] }\nin_listed: "{{ nested.list[0] }}"'),
  'included.yml': await encrypt('in_included: canary-included'),
  'roles/app/vars/main.yml': await encrypt('in_role: canary-of-role'),
  'whole.txt': await encrypt('canary of a whole file\n'),
  'one.env': await encrypt('ONE=canary-of-a-line'),
  'site.yml': JSON.stringify([
    { hosts: 'web', gather_facts: false, vars_files: ['listed.yml'], roles: ['app'], tasks },
  ]),
  'blueprints/app.yaml': blueprint({
    outputs: {
      login: { value: '{{ .grains.app.outputs.login }}' },
      user: { value: '{{ .grains.app.outputs.user }}' },
    },
    grains: {
      app: ansibleGrain('site.yml', {
        'command-arguments': '-i hosts -e @extra.yml --vault-password-file password --diff',
      }),
      later: shellGrain('echo canary-of-""role', { dependsOn: 'app' }),
    },
  }),
};

test.each(ansiblesInPass)(
  'what ansible-core $version decrypts is masked, in later runs too',
  async ({ bin }) => {
    const server = await startTestServer({
      env: { ...process.env, PATH: [bin, process.env.PATH].join(delimiter) },
    });
    const environment = await (await server.createSpace(files)).launch('app');
    expect((await environment.settled()).state.errors).toEqual([]);
    expect(await environment.log('app')).toContain(`+${'****** '.repeat(NAMES.length + 2)}app:22 False`);
    expect(await environment.log('later')).not.toContain('canary-of-role');
    expect(await environment.outputs()).toEqual({ login: '******', user: 'app' });
  },
);
