import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { cp, mkdir, readdir, realpath, symlink, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { beforeEach, describe, expect, test } from 'vitest';
import { createWorkspace, temporaryFolder } from '../../support/grain.ts';
import type { Machine } from '../../support/machines.ts';
import { needsRoot } from '../../support/skips.ts';
import type { Scenario } from './agent-process.ts';
import { daemon, processesWith, shell } from './processes.ts';
import { agentScript, checkout, startAgent } from './start-agent.ts';

const users = [
  { user: 'this user', uid: undefined },
  { user: 'another user', uid: 54321 },
];
const FIRST_ABI_WITH_SIGNALS = 6;
const isolated = { enabled: true, hide: [] };

/** Prints the scripts that succeed. */
const whichOf = (scripts: string[]) =>
  scripts.map((script) => `if (${script}) >/dev/null 2>&1; then echo '${script}'; fi`).join('\n');

/** A copy of Grainyard, a data directory and a home, all owned by `uid`, so that only isolation protects them. */
async function createMachine(uid: number | undefined, { app = 'app', data = 'data' } = {}) {
  const root = await realpath(await temporaryFolder());
  const installation = join(root, app);
  for (const path of [
    'src/agent/workspace',
    'src/blueprint',
    'src/grains/sdk',
    'src/file-lock.ts',
    'src/problem.ts',
    'package.json',
    agentScript,
  ])
    await cp(join(checkout, path), join(installation, path), { recursive: true });
  await symlink(join(checkout, 'node_modules'), join(installation, 'node_modules'));
  const secrets = ['key', 'agent/trees/t', 'agent/runs/r/f', 'agent/environments/e/f', 'agent/cache/s/f']
    .map((path) => join(root, data, path))
    .concat(join(root, 'home/.ssh/id'), join(root, 'secret-file'));
  for (const path of secrets) {
    await mkdir(dirname(path), { recursive: true });
    await writeFile(path, 'secret');
  }
  if (uid !== undefined) await execa('chown', ['-hR', String(uid), root]);
  const hide = [join(root, data), join(root, 'secret-file'), join(root, 'missing')];
  const start = (runs: Scenario['runs'], enabled = true, machine?: Machine) =>
    startAgent(
      { agentDirectory: join(root, data, 'agent'), isolation: { enabled, hide }, uid, runs },
      { installation, env: { HOME: join(root, 'home') }, machine },
    );
  return { root, installation, secrets, start };
}

describe.each(users)('as $user', ({ uid }) => {
  if (uid) beforeEach(needsRoot);

  test('eight parallel runs each see their own home and overlay, beside the rest of /run', async () => {
    const { root, start } = await createMachine(uid);
    const top = `/var/run/grainyard-test-${randomUUID()}`;
    const steps = [
      `echo $RUN >~/config; touch ${root}/ready-$RUN`,
      { overlay: `${top}/inputs` },
      { overlay: `${top}/more` },
      `until [ $(ls ${root}/ready-* | wc -l) = 8 ]; do sleep 0.05; done`,
      `cat ~/config ${top}/inputs/file ${top}/more/file; echo; ls ~/../.. $SHARED/.. | grep -e ^run -e ^env`,
      `ls -A /run >${root}/run-$RUN`,
    ];
    const before = await readdir('/run');
    const { logs, probe } = await start(Array.from({ length: 8 }, () => steps)).result();
    expect(logs).toEqual('01234567'.split('').map((n) => `${n}\n${n}${n}\nenvironment-${n}\nrun-${n}\n`));
    expect((await execa('cat', [`${root}/run-0`], { lines: true })).stdout).toEqual(
      expect.arrayContaining(before),
    );
    expect(existsSync(top)).toBe(false);
    expect(probe).toEqual({ mechanism: 'namespaces' });
  });

  test.each([
    { where: 'beside', app: 'app', data: 'data' },
    { where: 'inside', app: 'an-app', data: 'an-app/data' },
    { where: 'around', app: 'data/app', data: 'data' },
  ])(
    'a run reaches only what is its own, with the data directory $where the installation',
    async (layout) => {
      const { root, installation, secrets, start } = await createMachine(uid, layout);
      const allowed = [
        'touch ~/new $SHARED/new',
        `touch ${root}/new`,
        'grep built $ENTRY/file',
        `cat ${installation}/package.json`,
      ];
      const denied = [
        ...secrets.map((path) => `grep secret ${path}`),
        `touch ${installation}/new`,
        'touch $ENTRY/file',
        'touch $ENTRY/../new',
        'grep -a "agent-[p]rocess" /proc/[0-9]*/cmdline | grep -v /proc/$$/',
        'cat /proc/1/environ',
        'ls /proc/1/root/',
        'readlink /proc/1/fd/0',
        `umount -l ${root}/${layout.data}`,
        `mount -o remount,bind,rw ${installation}`,
        `unshare -Urm umount -l ${root}/${layout.data}`,
        `unshare -Urm mount -o remount,bind,rw ${installation}`,
      ];
      const steps = ['true', { key: 'k', build: 'echo built >file' }, whichOf([...allowed, ...denied])];
      expect((await start([steps]).result()).logs).toEqual([`${allowed.join('\n')}\n`]);
    },
  );

  test.each([
    { machine: 'a plain container', app: 'an-app', data: 'an-app/data' },
    { machine: 'Ubuntu 24.04', app: 'data/app', data: 'data' },
  ] as const)('on $machine, Landlock leaves a run only what is its own', async (layout) => {
    const { root, installation, secrets, start } = await createMachine(uid, layout);
    const allowed = [
      'mkdir ~/new; echo >~/new/file; ln ~/new/file ~/link; mv ~/new $SHARED',
      'rm $(mktemp)',
      'echo >/dev/stderr',
      'grep built $ENTRY/file',
      `cat ${installation}/package.json`,
      'sleep 100 & kill $!',
      'test -d /proc/$AGENT',
    ];
    const denied = [
      ...secrets.flatMap((path) => [`cat ${path}`, `echo >>${path}`, `rm ${path}`, `ln ${path} ~`]),
      `ls ${root}/${layout.data}`,
      `mv ${root}/${layout.data} ${root}/moved`,
      `touch ${installation}/new`,
      'echo >$ENTRY/file',
      'cat /proc/$AGENT/environ',
      'true </proc/$AGENT/mem',
      'ls /proc/$AGENT/root/',
      'readlink /proc/$AGENT/fd/0',
      'cat /proc/$PPID/environ',
    ];
    const checks = [...allowed, ...denied, 'kill -0 $AGENT'];
    const steps = ['true', { key: 'k', build: 'echo built >file' }, whichOf(checks)];
    const { logs, probe } = await start([steps], true, layout.machine).result();
    expect(probe).toMatchObject({ mechanism: 'landlock' });
    const canSignal = 'abi' in probe && probe.abi < FIRST_ABI_WITH_SIGNALS;
    expect(logs.join().trim().split('\n')).toEqual([...allowed, ...(canSignal ? ['kill -0 $AGENT'] : [])]);
  });

  test.each([
    [true, 'this machine'],
    [true, 'a plain container'],
    [false, 'this machine'],
  ] as const)('killing the agent leaves no process (isolated: %s, on %s)', async (enabled, machine) => {
    const marker = randomUUID();
    const agent = (await createMachine(uid)).start(
      [[daemon(marker), `sh -c 'echo ready; sleep 200; :' ${marker}`]],
      enabled,
      machine,
    );
    await expect.poll(agent.log).toContain('ready');
    expect((await processesWith(marker)).length).toBeGreaterThanOrEqual(2);
    agent.kill();
    await expect.poll(() => processesWith(marker)).toEqual([]);
  });
});

test('background processes last through the run and end with it, and the log says so', async () => {
  const marker = randomUUID();
  const { workspace, log } = await createWorkspace({ isolation: isolated });
  await workspace.run(shell(daemon(marker)));
  await workspace.run(shell('true'));
  expect(await processesWith(marker)).not.toEqual([]);
  await workspace.close();
  expect(await processesWith(marker)).toEqual([]);
  expect(log()).toMatch(/^Background processes ended with the run: sh\b/m);
});

test('an abort lets an isolated command clean up, and leaves no process', async () => {
  const marker = randomUUID();
  const controller = new AbortController();
  const { workspace, log } = await createWorkspace({ isolation: isolated, signal: controller.signal });
  const running = workspace.run(
    shell(`${daemon(marker)}; trap "echo cleaned; exit" TERM; echo ready; while :; do sleep 1; done`),
  );
  await expect.poll(log).toContain('ready');
  controller.abort(new Error('cancelled'));
  await expect(running).rejects.toThrow('cancelled');
  expect(await processesWith(marker)).toEqual([]);
  expect(log()).toContain('cleaned');
});

test('root can still give files away and become another user', async (context) => {
  needsRoot(context);
  const { workspace } = await createWorkspace({ isolation: isolated });
  const script = 'touch f; chown 54321 f; chmod 0 f; cat f; stat -c %u f; setpriv --reuid 54321 id -u';
  expect(await workspace.run(shell(script))).toEqual({ exitCode: 0, tail: '54321\n54321\n' });
});

test('when isolation cannot be set up, the run fails and nothing starts', async () => {
  const { workspace } = await createWorkspace({ isolation: isolated });
  await execa('rmdir', [workspace.shared]);
  const failure = {
    problems: [{ code: 'isolation_failed', message: expect.stringContaining(workspace.shared) }],
  };
  await expect(workspace.run(shell('touch ran'))).rejects.toMatchObject(failure);
  await expect(workspace.run(shell('touch ran'))).rejects.toMatchObject(failure);
  expect(await readdir(workspace.home)).toEqual([]);
  await expect(createWorkspace({ isolation: { enabled: true, hide: [checkout] } })).rejects.toThrow(
    'installed there',
  );
});

test('a run that is not isolated has no overlays, and no run has one outside /var/run', async () => {
  const { workspace } = await createWorkspace();
  expect(await workspace.overlay('/var/run/ansible')).toBeUndefined();
  await expect(workspace.overlay('/var/run/../../etc')).rejects.toThrow('not under /var/run');
});
