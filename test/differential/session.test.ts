import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { describe, expect, test } from 'vitest';
import { runGrain, temporaryFolder, type Tree } from '../support/grain.ts';
import { needsRoot } from '../support/skips.ts';
import { makeKey } from '../support/sshd.ts';
import { ansiblesInPass } from '../support/tools.ts';
import { startHost } from './host.ts';

const repository = fileURLToPath(new URL('session', import.meta.url));

/** Ends the sshd process of the connection that it runs on. */
const disconnect =
  'p=$$; until grep -q sshd /proc/$p/comm; do p=$(cut -d" " -f4 /proc/$p/stat); done; kill -9 $p';

/** What differs between any two runs. */
const VARYING_KEYS =
  /^(start|end|delta|elapsed|frame|[amc]time|inode|dev|version|attempts|last_modified|results_file|ansible_job_id|stdout_lines|stderr_lines)$/;
const VARYING_TEXT =
  /ansible-(module)?tmp-[\w.-]+|BECOME-SUCCESS-\w+|payload_\w+|\btmp\w{8}|grainyard-test-[^"]*|\bj\d+\.\d+/g;

async function run(
  bin: string,
  path: string,
  env: Record<string, string>,
  files: Tree | string = repository,
) {
  const key = await makeKey();
  const host = await startHost(key);
  const RESULTS = join(await temporaryFolder(), 'results');
  const web = { ansible_host: '127.0.0.1', ansible_port: host.port, ansible_user: 'deploy' };
  const { outcome, log } = await runGrain({
    ...{ bin, files, path, logins: [key], inputs: { disconnect } },
    spec: `inventory-file: ${JSON.stringify({ all: { hosts: { web } } })}\ninputs: [{ disconnect: '{{ .inputs.disconnect }}' }]`,
    env: { ANSIBLE_SSH_EXECUTABLE: 'ssh', RESULTS, ...env },
  });
  return { log, host, seen: { outcome, tasks: await readResults(RESULTS), files: await host.takeFiles() } };
}

async function readResults(file: string) {
  const lines = (await readFile(file, 'utf8').catch(() => '')).replace(VARYING_TEXT, '*').split('\n');
  return lines
    .filter(Boolean)
    .map((line) => JSON.parse(line, (name, value) => (VARYING_KEYS.test(name) ? undefined : value)));
}

async function runLocally(bin: string, path: string, env = {}, more = {}) {
  const RESULTS = join(await temporaryFolder(), 'results');
  const { outcome, log } = await runGrain({
    ...{ bin, files: repository, path },
    ...{ env: { RESULTS, ...env }, isolation: { enabled: true, hide: [] }, ...more },
  });
  expect(outcome.error, log).toBeUndefined();
  const tasks = await readResults(RESULTS);
  const parents = tasks.filter(({ name }) => name === 'parent');
  return {
    log,
    wasForked: parents.map(({ result }) => result.stdout.startsWith('python')),
    tasks: tasks.filter((task) => !parents.includes(task)),
  };
}

/** Plain SSH is the judge. */
async function compare(bin: string, path: string) {
  const [session, plain] = await Promise.all([
    run(bin, path, {}),
    run(bin, path, { GRAINYARD_SSH_SESSIONS: 'false' }),
  ]);
  expect(plain.seen.outcome.error, plain.log).toBeUndefined();
  expect(session.seen).toEqual(plain.seen);
  expect(plain.log).not.toContain('SSH session');
  await expect.poll(() => session.host.listProcesses()).toEqual([]);
  const notes = [...session.log.matchAll(/^127\.0\.0\.1:\d+: (.*)/gm)].map(([, note]) => note);
  return { notes, ...session.seen };
}

describe.each(ansiblesInPass)('ansible-core $version', ({ bin }) => {
  test('modules give the same results and files with a session as without', async (context) => {
    needsRoot(context);
    const { tasks, notes, files } = await compare(bin, 'modules.yml');

    const onHost = new Set(tasks.map(({ module }) => module).filter((module) => module !== 'debug'));
    expect(onHost.size).toBeGreaterThanOrEqual(42);
    expect(tasks.find(({ module }) => module === 'acme.tools.say').result.said).toBe(
      'hello from the collection',
    );
    expect(files['app/odd name']).toBe('4242 644 it\'s "$HOME" \\ UEsDB ü\n');
    expect(notes).toEqual([
      'Using an SSH session.',
      'Plain SSH, because a command is not a pipelined Python module.',
    ]);
  });

  test('a task sees what earlier tasks changed on the host, as it does without a session', async (context) => {
    needsRoot(context);
    const { tasks, notes } = await compare(bin, 'changes.yml');

    const results = Object.fromEntries(tasks.map(({ name, result }) => [name, result]));
    expect(results).toMatchObject({
      'Second task': { is_fresh: true, has_source: true, greeting: 'from the repository' },
      'Variables in ps': { stdout: '0' },
      'After a login script changed': {
        cwd: '/srv',
        variables: { PATH: expect.stringMatching(/^(?!.*first).*:\/second$/) },
      },
      'Root after a new group': { ids: [0, 0, [0, 4400]] },
      'Before a new login': { ids: [4242, 4242, [4242]] },
      'After a new login': { ids: [4242, 4242, [4242, 4400]] },
      'After an upgrade': { python: expect.arrayContaining([2]) },
      'After a new host name': { host: 'renamed' },
      'After a time limit': { stdout: 'next' },
      'After a reboot': { stdout: 'second' },
      'Without sudo': { msg: expect.stringMatching(/sudo password/) },
    });
    expect(notes).toContain('Plain SSH, because become_user is not root.');
  });

  test('local modules give the same results warm as cold', async () => {
    const [warm, cold] = await Promise.all([
      runLocally(bin, 'local.yml'),
      runLocally(bin, 'local.yml', {}, { warmRunners: undefined }),
    ]);

    expect(warm.tasks).toEqual(cold.tasks);
    expect(warm.log).not.toContain('Background processes');
    expect([warm.wasForked, cold.wasForked]).toEqual([
      [true, true, false, false],
      [false, false, false, false],
    ]);
    const results = Object.fromEntries(warm.tasks.map(({ name, result }) => [name, result]));
    expect(results).toMatchObject({
      'Second task': { is_fresh: true, has_source: true, greeting: 'from the repository' },
      "With a plugin's variable": { variables: { WORD: 'set' } },
      'With a setting': { variables: { ANSIBLE_WORD: 'set' } },
      'At the end': { python: expect.arrayContaining([2]) },
    });
  });

  test('a local module inherits from the shell that `executable` names', async () => {
    const { tasks } = await runLocally(bin, 'shell.yml', { ANSIBLE_EXECUTABLE: '/bin/bash' });

    expect(tasks[0].result.variables).toHaveProperty('SHLVL');
  });

  test('a task whose connection broke is not sent again, and the next one logs in anew', async (context) => {
    needsRoot(context);
    const tasks = [
      { shell: 'echo once >>/run/home/count; {{ disconnect }}', ignore_unreachable: true },
      { copy: { src: '/run/home/count', dest: '/srv/count', remote_src: true, mode: '644' }, become: true },
    ];
    const files = { 'site.yml': JSON.stringify([{ hosts: 'all', gather_facts: false, tasks }]) };
    const { log, seen } = await run(bin, 'site.yml', { ANSIBLE_SSH_RETRIES: '3' }, files);

    expect(log).toContain('closed during the task, which may have run');
    expect(seen.files).toEqual({ count: '0 644 once\n' });
  });
});
