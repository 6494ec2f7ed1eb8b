import { once } from 'node:events';
import { writeFile } from 'node:fs/promises';
import { createServer, type AddressInfo } from 'node:net';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { makeKey, startSshd, type SshHost } from '../../support/sshd.ts';
import { ansiblesInPass } from '../../support/tools.ts';
import { runRemote } from './remote.ts';

type Grain = Partial<Parameters<typeof runRemote>[0]>;

const here = { delegate_to: 'localhost' };
const hello = [{ raw: 'true' }];
const needsLibrary = {
  'library/reports.py': `from ansible.module_utils.basic import AnsibleModule, missing_required_lib
AnsibleModule({}).fail_json(msg=missing_required_lib("cloudkit"))`,
  'library/crashes.py': 'from ansible.module_utils.basic import AnsibleModule\nimport cloudkit',
};
const vaulted = `$ANSIBLE_VAULT;1.1;AES256\n${Buffer.from('00\n00\n00').toString('hex')}\n`;

/** The hint, and how a grain on the working host `web` is changed to earn it. */
const cases: [RegExp, (web: SshHost) => Grain | Promise<Grain>][] = [
  [
    /cloudkit is missing on the managed node web \(.*python3\).*delegate_to/,
    () => ({ files: needsLibrary, tasks: [{ crashes: {} }] }),
  ],
  [
    /cloudkit is missing on the control node.*requirements\.txt/,
    () => ({ files: needsLibrary, tasks: [{ reports: {}, ...here }] }),
  ],
  [
    /no-such-tool was not found on the managed node web/,
    () => ({ tasks: [{ command: 'no-such-tool --help' }] }),
  ],
  [/no-such-tool was not found on the control node/, () => ({ tasks: [{ shell: 'no-such-tool', ...here }] })],
  [
    /^localhost was reached over SSH.*ansible_connection: local/,
    (web) => ({
      logins: [],
      hosts: { web: web.vars, localhost: web.vars },
      play: { hosts: 'web' },
      tasks: [{ raw: 'true', ...here }],
    }),
  ],
  [
    /^The agent could not connect to web/,
    async (web) => ({ hosts: { web: { ...web.vars, ansible_port: await deadPort() } } }),
  ],
  [
    /^web refused the key/,
    async () => ({ logins: [{ username: 'deploy', privateKey: (await makeKey()).privateKey }] }),
  ],
  [
    /^The host key of .*DELETE …\/environments\/\{id\}\/host_keys\/\{host\}, where \{host\} is %5B127\.0\.0\.1%5D%3A\d+,/,
    async (web) => ({ hostKeys: [{ ...web.hostKey, key: (await makeKey()).publicKey.split(' ')[1] ?? '' }] }),
  ],
  [
    /^The bastion or proxy gave no connection to web/,
    async (web) => ({
      hosts: {
        web: { ...web.vars, ansible_ssh_common_args: `-o ProxyJump=127.0.0.1:${String(await deadPort())}` },
      },
    }),
  ],
  [
    /no Python at \/no\/python3 on the managed node web/,
    (web) => ({
      hosts: { web: { ...web.vars, ansible_python_interpreter: '/no/python3' } },
      tasks: [{ ping: {} }],
    }),
  ],
  [/^sudo asks for a password on the managed node web/, () => ({ tasks: [{ ping: {}, become: true }] })],
  [
    /no vault password.*credential of type vault/,
    () => ({ files: { 'secrets.yml': vaulted }, play: { vars_files: ['secrets.yml'] } }),
  ],
  [/collection no\.such is not installed.*requirements\.yml/, () => ({ tasks: [{ 'no.such.module': {} }] })],
  [/collection no\.such is not installed/, () => ({ play: { roles: ['no.such.role'] } })],
  [
    /collection no\.such is not installed/,
    () => ({ tasks: [{ debug: { msg: '{{ 1 | no.such.filter }}' } }] }),
  ],
  [
    /^sudo refused the password on the managed node web/,
    (web) => ({
      hosts: { web: { ...web.vars, ansible_become_password: 'wrong' } },
      tasks: [{ ping: {}, become: true }],
    }),
  ],
  [
    /^web refused the key or password/,
    (web) => ({
      logins: [],
      hosts: { web: { ...web.vars, ansible_user: 'deploy', ansible_password: 'wrong' } },
    }),
  ],
  [
    /no vault password/,
    () => ({
      files: { 'group_vars/all.yml': `token: !vault ${JSON.stringify(vaulted)}` },
      tasks: [{ debug: { msg: 'Bearer {{ token }}' } }],
    }),
  ],
  [
    /cloudkit is missing on the control node/,
    () => ({
      files: {
        'filter_plugins/cloud.py':
          'class FilterModule:\n  def filters(self): return {"cloud": lambda _: __import__("cloudkit")}',
      },
      tasks: [{ debug: { msg: '{{ 1 | cloud }}' } }],
    }),
  ],
  [
    /^localhost was reached over SSH.*out of the grain's inputs/,
    (web) => ({
      logins: [],
      spec: `inputs: ${JSON.stringify({ ...web.vars, ansible_connection: 'ssh' })}`,
      tasks: [{ raw: 'true', ...here }],
    }),
  ],
  [
    /cannot write to their home on web/,
    (web) => ({
      hosts: { web: { ...web.vars, ansible_remote_tmp: '/dev/null/tmp' } },
      tasks: [{ copy: { content: 'text', dest: '~/file' } }],
    }),
  ],
  [
    /^The host key of \[127\.0\.0\.1\]:\d+ is not the one seen before/,
    async (web) => {
      const bastion = await startSshd('bastion');
      await bastion.changeHostKey();
      return {
        env: { ANSIBLE_SSH_ARGS: '-o ControlPersist=no' },
        hostKeys: [bastion.hostKey],
        hosts: { web: { ...web.vars, ansible_ssh_common_args: `-J 127.0.0.1:${String(bastion.port)}` } },
      };
    },
  ],
  [
    /^sudo on the managed node web has "requiretty".*ansible_pipelining to false/,
    async (web) => {
      const sudo = '#!/bin/sh\n[ -t 0 ] || echo "sudo: sorry, you must have a tty to run sudo" >&2; exit 1';
      await writeFile(join(web.home, 'sudo'), sudo, { mode: 0o755 });
      return { tasks: [{ ping: {}, become: true, become_exe: join(web.home, 'sudo') }] };
    },
  ],
  [/"hosts" against inventory-file/, () => ({ play: { hosts: 'db' } })],
  [
    /GRAINYARD_INPUTS_FILE/,
    () => ({
      tasks: [{ debug: { msg: "{{ lookup('file', '/var/run/ansible' ~ '/inputs/inputs.json') }}" } }],
    }),
  ],
];

describe.each(ansiblesInPass)('ansible-core $version', ({ bin }) => {
  test.each(cases)('a real failure gets the hint %s', async (hint, change) => {
    const key = await makeKey();
    const web = await startSshd('web', key);
    const { outcome } = await runRemote({
      bin,
      logins: [{ username: 'deploy', privateKey: key.privateKey }],
      hosts: { web: web.vars },
      tasks: hello,
      ...(await change(web)),
    });
    expect(outcome.error?.hint ?? '', outcome.error?.message).toMatch(hint);
  });
});

/** Held for the whole test, so that nothing else can answer there. */
async function deadPort(): Promise<number> {
  const server = createServer((socket) => socket.destroy()).listen(0, '127.0.0.1');
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  return (server.address() as AddressInfo).port;
}
