import { appendFile, mkdir, writeFile } from 'node:fs/promises';
import { userInfo } from 'node:os';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { ansible } from '../../../src/grains/ansible/index.ts';
import { followProgress } from '../../../src/grains/ansible/progress.ts';
import { type HostKey, type TaskResult } from '../../../src/protocol/messages.ts';
import { createWorkspace, prepareGrain, runGrain, temporaryFolder } from '../../support/grain.ts';
import { accountsIn } from '../../support/sshd-command.ts';
import { makeKey, startSshd } from '../../support/sshd.ts';
import { ansiblesInPass } from '../../support/tools.ts';
import { exporting, runRemote } from './remote.ts';

const site = (tasks: object[], hosts = 'localhost') => ({
  'site.yml': JSON.stringify([{ hosts, gather_facts: false, tasks }]),
});

describe.each(ansiblesInPass)('ansible-core $version', ({ bin }) => {
  test('the task list has one entry for each kind of task, and nothing that no_log hides', async () => {
    const key = await makeKey();
    const web = await startSshd('web', key);
    const { outcome, tasks } = await runRemote({
      bin,
      logins: [{ username: 'deploy', privateKey: key.privateKey }],
      hosts: { web: web.vars, hunter2: web.vars },
      files: { 'more.yml': JSON.stringify([{ name: 'included', set_fact: { a: 1 } }]) },
      play: { name: 'Deploy', hosts: 'web', handlers: [{ name: 'handler', raw: 'true' }] },
      tasks: [
        {
          name: 'loop',
          raw: 'true',
          delegate_to: '{{ item }}',
          loop: ['localhost', 'web'],
          notify: 'handler',
        },
        { name: 'include', include_tasks: 'more.yml' },
        { name: 'skipped', command: 'true', when: false },
        { name: 'async', command: 'true', async: 60, poll: 0, delegate_to: 'localhost' },
        { name: 'ignored', raw: 'false', ignore_errors: true },
        { name: 'hidden', raw: 'true', delegate_to: '{{ item }}', loop: ['hunter2'], no_log: true },
      ],
    });
    expect(outcome.error?.message).toBeUndefined();
    expect(tasks.map((each) => [each.task, each.status, each.ranOn, each.delegatedTo])).toEqual([
      ['loop', 'ok', 'managed_node', 'web'],
      ['include', 'ok', 'control_node', null],
      ['included', 'ok', 'control_node', null],
      ['skipped', 'skipped', 'unknown', null],
      ['async', 'ok', 'control_node', 'localhost'],
      ['ignored', 'ignored', 'managed_node', null],
      ['hidden', 'ok', 'managed_node', null],
      ['handler', 'ok', 'managed_node', null],
    ]);
    expect(tasks[0]).toMatchObject({ play: 'Deploy', action: 'raw', host: 'web', changed: true });
    expect(tasks[0]?.durationMs).toBeGreaterThan(0);
  });

  test("a local play has the run's home as ~, and needs none in the password file", async () => {
    const accounts = await temporaryFolder();
    const { uid, gid } = userInfo();
    // Not even root can make a folder under a file.
    const missing = join(accounts, 'passwd/home');
    await writeFile(
      join(accounts, 'passwd'),
      `homeless:x:${String(uid)}:${String(gid)}::${missing}:/bin/sh\n`,
    );
    await writeFile(join(accounts, 'group'), `homeless:x:${String(gid)}:\n`);
    const { outcome } = await runGrain({
      bin,
      env: accountsIn(accounts),
      files: site([
        { shell: 'ls -d "$HOME"/.ansible/tmp/ansible-tmp-* && id -un > ~/note', async: 60, poll: 1 },
        { fetch: { src: '~/note', dest: '~/back', flat: true } },
        exporting({ back: "{{ lookup('file', '~/back') }}" }),
      ]),
    });
    expect(outcome).toEqual({ exitCode: 0, outputs: { back: 'homeless' }, warnings: [] });
  });
});

test('where a task ran is unknown when Ansible lacks the private methods', async () => {
  const folder = await temporaryFolder();
  const hide = `import builtins
real = builtins.hasattr
builtins.hasattr = lambda owner, name: name != "_low_level_execute_command" and real(owner, name)`;
  await writeFile(join(folder, 'sitecustomize.py'), hide);
  const { outcome, tasks } = await runGrain({ env: { PYTHONPATH: folder }, files: site([{ raw: 'true' }]) });
  expect(outcome.error).toBeUndefined();
  expect(tasks).toMatchObject([{ status: 'ok', ranOn: 'unknown', connection: null }]);
});

test("settings that the run inherits are extended, and the author's log_path alone is written", async () => {
  const roles = await temporaryFolder();
  const file = join(roles, 'passed/tasks/main.yml');
  await mkdir(dirname(file), { recursive: true });
  await writeFile(file, JSON.stringify([exporting({ log: "{{ lookup('env', 'ANSIBLE_LOG_PATH') }}" })]));
  const { outcome } = await runGrain({
    env: { ANSIBLE_ROLES_PATH: roles },
    files: {
      ...site([{ import_role: { name: 'passed' } }, { import_role: { name: 'own' } }]),
      'roles/own/tasks/main.yml': '[]',
    },
  });
  expect(outcome).toEqual({ exitCode: 0, outputs: { log: '' }, warnings: [] });
});

test('tasks are stored while the playbook goes on, and a cancelled run keeps its host keys', async () => {
  const key = await makeKey();
  const web = await startSshd('web', key);
  const controller = new AbortController();
  const { workspace } = await createWorkspace({
    files: site([{ name: 'first', raw: 'true' }, { pause: { seconds: 200 } }], 'web'),
    env: { ANSIBLE_SSH_EXECUTABLE: 'ssh' },
    signal: controller.signal,
  });
  const spec = `inventory-file: ${JSON.stringify({ all: { hosts: { web: web.vars } } })}`;
  const stored: (TaskResult | HostKey)[] = [];
  const store = (more: typeof stored) => Promise.resolve(void stored.push(...more));
  const running = ansible.execute(prepareGrain({ spec })?.job ?? { steps: [] }, {
    ...workspace,
    credentials: [{ type: 'ssh', name: 'key', username: 'deploy', privateKey: key.privateKey }],
    hostKeys: [],
    tags: new Map(),
    saveDeployment: () => Promise.resolve(),
    addHostKeys: store,
    addTasks: store,
  });
  await expect.poll(() => stored.length).toBe(1);
  controller.abort(new Error('cancelled'));
  await expect(running.finally(workspace.close)).rejects.toThrow('cancelled');
  expect(stored).toMatchObject([{ task: 'first' }, web.hostKey]);
});

test('a long task list arrives whole and in order, in small batches, past junk and a failed write', async () => {
  const file = join(await temporaryFolder(), 'tasks');
  const place = { ranOn: 'unknown', connection: null, delegatedTo: null, interpreter: null };
  const base = { play: '', task: '', action: '', host: '', status: 'ok', changed: false, ...place };
  const all = Array.from({ length: 10_000 }, (_, durationMs) => ({ ...base, durationMs }));
  const text = `${'x'.repeat(5_000_000)}\n${all.map((task) => `${JSON.stringify(task)}\n`).join('')}`;
  await writeFile(file, text.slice(0, -20));

  const batches: TaskResult[][] = [];
  let calls = 0;
  const { finish } = followProgress(
    file,
    {
      addSecrets: () => Promise.resolve(),
      addTasks: (tasks) =>
        ++calls === 2 ? Promise.reject(new Error('down')) : Promise.resolve(void batches.push(tasks)),
      say: () => undefined,
    },
    () => Promise.resolve(),
  );
  await expect.poll(() => batches.flat().length).toBe(all.length - 1);
  await appendFile(file, text.slice(-20));
  await finish();
  expect(batches.flat()).toEqual(all);
  expect(Math.max(...batches.map(({ length }) => length))).toBeLessThan(2000);
});
