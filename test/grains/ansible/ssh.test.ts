import { existsSync } from 'node:fs';
import { copyFile, mkdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { temporaryFolder } from '../../support/grain.ts';
import { makeKey, password, startSshd, type SshHost } from '../../support/sshd.ts';
import { ansiblesInPass } from '../../support/tools.ts';
import { exporting, runRemote } from './remote.ts';

const whoAndWhere = [
  { raw: 'echo "$USER@$MACHINE"', register: 'said' },
  exporting('{{ {inventory_hostname: said.stdout | trim} }}'),
];

const logins = (host: SshHost) => host.log().match(/^Accepted /gm)?.length;
const connections = (...hosts: SshHost[]) => Promise.all(hosts.map((host) => host.connections()));

describe.each(ansiblesInPass)('ansible-core $version', ({ bin }) => {
  test('a play on three hosts, one behind a bastion, exports outputs and lists where each task ran', async () => {
    const [plain, locked] = [await makeKey(), await makeKey('-N', 'a "pass" phrase', '-a', '1')];
    const [web, db, bastion, inner] = await Promise.all([
      startSshd('web', plain),
      startSshd('db', locked),
      startSshd('bastion', locked),
      startSshd('inner', plain),
    ]);
    const { outcome, tasks, hostKeys, log } = await runRemote({
      bin,
      logins: [
        { username: 'deploy', privateKey: plain.privateKey.trim().replaceAll('\n', '\r\n') },
        { privateKey: locked.privateKey, passphrase: 'a "pass" phrase' },
      ],
      hosts: {
        web: web.vars,
        db: { ...db.vars, ansible_user: 'other' },
        inner: { ...inner.vars, ansible_ssh_common_args: `-o ProxyJump=127.0.0.1:${String(bastion.port)}` },
      },
      tasks: [
        { name: 'there', command: 'printenv USER MACHINE', register: 'said' },
        { name: 'here', command: 'true', delegate_to: 'localhost' },
        { name: 'debug', debug: { var: 'said.rc' } },
        exporting('{{ {inventory_hostname: said.stdout_lines} }}'),
      ],
    });

    expect(outcome.error?.message).toBeUndefined();
    expect(outcome.outputs).toEqual({
      web: ['deploy', 'web'],
      db: ['other', 'db'],
      inner: ['deploy', 'inner'],
    });
    expect(log).not.toContain('WARNING');
    const interpreter = expect.stringContaining('python');
    for (const host of ['web', 'db', 'inner']) {
      expect(tasks.filter((task) => task.host === host)).toMatchObject([
        { task: 'there', ranOn: 'managed_node', connection: 'ssh', delegatedTo: null, interpreter },
        { task: 'here', ranOn: 'control_node', connection: 'local', delegatedTo: 'localhost', interpreter },
        { task: 'debug', ranOn: 'control_node', connection: null, delegatedTo: null, interpreter: null },
        { action: 'torque.collections.export_torque_outputs', ranOn: 'control_node' },
      ]);
    }
    const all = [web, db, bastion, inner];
    expect(new Set(hostKeys)).toEqual(new Set(all.map(({ hostKey }) => hostKey)));
    expect(all.map(logins)).toEqual([1, 1, 1, 1]);
    await expect.poll(() => connections(...all), { timeout: 30_000 }).toEqual([0, 0, 0, 0]);
  });

  test('passwords for logging in and for become come from the inventory', async () => {
    const web = await startSshd('web');
    const secrets = { ansible_password: password, ansible_become_password: password };
    const { outcome, log } = await runRemote({
      bin,
      hosts: { web: { ...web.vars, ansible_user: 'deploy', ansible_become: true, ...secrets } },
      tasks: [{ command: 'printenv USER', register: 'said' }, exporting({ user: '{{ said.stdout }}' })],
    });
    expect(outcome).toEqual({ exitCode: 0, outputs: { user: 'root' }, warnings: [] });
    expect(log).not.toContain(password);
  });

  test("the repository's inventories and SSH settings work, with a quoted ProxyCommand and no shared socket", async () => {
    const key = await makeKey('-t', 'ecdsa', '-m', 'PEM', '-N', 'secret');
    const [bastion, inner] = await Promise.all([startSshd('bastion', key), startSshd('inner', key)]);
    const proxy = `-o ProxyCommand="ssh -q -o 'User other' -W %h:%p -p ${String(bastion.port)} 127.0.0.1"`;
    const listed = {
      all: ['dynamic'],
      _meta: { hostvars: { dynamic: { ...inner.vars, ansible_ssh_common_args: proxy } } },
    };
    const sockets = await temporaryFolder();
    const { outcome, hostKeys } = await runRemote({
      bin,
      logins: [{ username: 'deploy', privateKey: key.privateKey, passphrase: 'secret' }],
      files: {
        'ansible.cfg': `[defaults]\ninventory = hosts\n[ssh_connection]\ncontrol_path = ${sockets}/%%p\nssh_args = -F ./ssh.cfg -o ControlMaster=auto -o ControlPersist=30m`,
        'ssh.cfg': 'Host 127.0.0.1\n  User other\nHost elsewhere\n  User nobody',
        'hosts/static': `static ansible_host=127.0.0.1 ansible_port=${String(bastion.port)}`,
        'hosts/dynamic.sh': `#!/bin/sh\ncat <<'END'\n${JSON.stringify(listed)}\nEND\n`,
      },
      tasks: [...whoAndWhere, exporting({ shared: `{{ query('pipe', 'ls ${sockets}') }}` })],
    });
    expect(outcome.error?.message).toBeUndefined();
    expect(outcome.outputs).toEqual({ static: 'other@bastion', dynamic: 'other@inner', shared: [''] });
    expect(hostKeys).toHaveLength(2);
    await expect.poll(() => connections(bastion, inner), { timeout: 30_000 }).toEqual([0, 0]);
  });
});

test("a script's ssh, scp and git use the run's login, and keys that it accepts outlast its failure", async () => {
  const key = await makeKey();
  const [web, closed] = await Promise.all([startSshd('web', key), startSshd('closed')]);
  const script = `#!/bin/sh -e
ssh -p ${String(web.port)} 127.0.0.1 git init -q --bare repository
git ls-remote ssh://127.0.0.1:${String(web.port)}/~/repository
echo sent > file && scp -P ${String(web.port)} file 127.0.0.1:
ssh -p ${String(closed.port)} 127.0.0.1 true`;
  const { outcome, hostKeys, log } = await runRemote({
    logins: [{ username: 'deploy', privateKey: key.privateKey }],
    spec: 'scripts: { pre-ansible-run: { source: { path: pre.sh } } }',
    files: { 'pre.sh': script },
    tasks: [],
  });
  expect(outcome.exitCode).toBe(255);
  expect(log).toContain('Permission denied');
  expect(await readFile(join(web.home, 'file'), 'utf8')).toBe('sent\n');
  expect(hostKeys).toEqual([web.hostKey, closed.hostKey]);
});

test('a cancelled run leaves no connection', async () => {
  const key = await makeKey();
  const web = await startSshd('web', key);
  const controller = new AbortController();
  const running = runRemote({
    logins: [{ username: 'deploy', privateKey: key.privateKey }],
    hosts: { web: web.vars },
    tasks: [{ raw: 'touch started; sleep 200' }],
    signal: controller.signal,
  });
  await expect.poll(() => existsSync(join(web.home, 'started'))).toBe(true);
  expect(await web.connections()).toBe(1);
  controller.abort(new Error('cancelled'));
  await expect(running).rejects.toThrow('cancelled');
  await expect.poll(web.connections, { timeout: 30_000 }).toBe(0);
});

test('GRAINYARD_SSH_HOME adds the keys, configuration and collections in that home, and writes nothing there', async () => {
  const key = await makeKey();
  const web = await startSshd('web', key);
  const home = await temporaryFolder();
  await mkdir(join(home, '.ssh/config.d'), { recursive: true });
  await copyFile(key.path, join(home, '.ssh/id_ed25519'));
  await writeFile(join(home, '.ssh/config'), 'Include config.d/*\n');
  await writeFile(join(home, '.ssh/config.d/web'), 'Host 127.0.0.1\n  User other\n');
  const role = join(home, '.ansible/collections/ansible_collections/my/own/roles/who/tasks');
  await mkdir(role, { recursive: true });
  await writeFile(join(role, 'main.yml'), JSON.stringify(whoAndWhere));
  const { outcome, hostKeys } = await runRemote({
    env: { GRAINYARD_SSH_HOME: home },
    hostKeys: [web.hostKey],
    hosts: { web: web.vars },
    tasks: [{ import_role: { name: 'my.own.who' } }],
  });
  expect(outcome.outputs).toEqual({ web: 'other@web' });
  expect(hostKeys).toEqual([web.hostKey]);
  expect(existsSync(join(home, '.ssh/known_hosts'))).toBe(false);
});

test.each([
  ['passphrase does not open', {}],
  ['passphrase does not open', { passphrase: 'wrong' }],
  ['OpenSSH cannot read', { privateKey: 'ssh-ed25519 AAAA' }],
  ['control character', { passphrase: 'right', username: 'a\nPort 1' }],
])('a login is refused with "%s" for %j', async (cause, login) => {
  const { privateKey } = await makeKey('-N', 'right', '-a', '1');
  await expect(
    runRemote({ logins: [{ name: 'lab', privateKey, ...login }], tasks: [] }),
  ).rejects.toMatchObject({
    problems: [{ code: 'invalid_credential', message: expect.stringMatching(`credential "lab" .*${cause}`) }],
  });
});

test.each([
  ['remote_port in ansible.cfg', '127.0.0.1', (port) => `remote_port = ${port}`, ''],
  ['-c ssh and an SSH option', 'localhost', () => '', '-c ssh --ssh-common-args="-4 -p PORT"'],
])('%s makes a local name remote, as through a tunnel', async (_, name, setting, words) => {
  const key = await makeKey();
  const host = await startSshd('tunnel', key);
  const { outcome } = await runRemote({
    hosts: { [name]: {} },
    logins: [{ ...key, username: 'deploy' }],
    spec: `command-arguments: '${words.replace('PORT', String(host.port))}'`,
    files: { 'ansible.cfg': `[defaults]\n${setting(host.port)}\n` },
    tasks: [
      { raw: 'printf %s "$MACHINE"', register: 'machine' },
      exporting({ machine: '{{ machine.stdout }}' }),
    ],
  });
  expect(outcome.outputs, outcome.error?.message).toEqual({ machine: 'tunnel' });
});
