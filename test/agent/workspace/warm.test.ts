import { randomUUID } from 'node:crypto';
import { chmod, cp, mkdir, realpath, symlink, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { beforeEach, describe, expect, onTestFinished, test } from 'vitest';
import { createWarmRunners } from '../../../src/agent/workspace/warm-runners.ts';
import { writeTree } from '../../grains/ansible/packages.ts';
import { createWorkspace, temporaryFolder } from '../../support/grain.ts';
import { needsRoot } from '../../support/skips.ts';
import { processesIn } from '../../support/processes.ts';
import { daemon, processesWith } from './processes.ts';
import { agentScript, checkout, startAgent } from './start-agent.ts';

const python = '/usr/bin/python3';
const users = [undefined, 54321];

/** A tool whose runner notes its own process id, and is outdated by a change to `version`. */
async function createTool(script: string, imports = '') {
  const root = await realpath(await temporaryFolder());
  await chmod(root, 0o777);
  const preloader = join(root, 'preloader');
  await mkdir(preloader);
  await writeFile(
    join(preloader, '__init__.py'),
    `import multiprocessing, os, random, ssl, sys\n${imports}\ndef warm_up(version):\n  sys.runner = os.getpid()\n  return [version]`,
  );
  const [version, file] = [join(root, 'version'), join(root, 'tool')];
  await writeFile(version, '1');
  await writeFile(file, `#!${python}\nimport os, sys\n${script}`, { mode: 0o755 });
  return { root, version, file, runner: { python, preloader, args: [version], env: { LANG: 'C.UTF-8' } } };
}

async function createAgent(script: string, imports?: string) {
  const tool = await createTool(script, imports);
  const warmRunners = createWarmRunners(join(tool.root, 'agent'));
  onTestFinished(warmRunners.stop);
  async function run({ env = {}, ...place }: Parameters<typeof createWorkspace>[0] = {}) {
    const { workspace, log } = await createWorkspace({ warmRunners, ...place });
    await workspace.warmUp(tool.runner);
    await workspace.run({ file: tool.file, args: [], env, warm: true }).finally(workspace.close);
    return log().trim().split('\n');
  }
  return { ...tool, warmRunners, run };
}

test('one runner serves every run, is replaced when it dies or is outdated, and ends with its agent', async () => {
  const agent = await createAgent('print(getattr(sys, "runner", None))');
  const [first, second] = await Promise.all([agent.run(), agent.run()]);
  expect(first).toEqual(['Warm start.', expect.stringMatching(/^\d+$/)]);
  expect(second).toEqual(first);

  // The supervisor that was forked ahead serves one more run.
  process.kill(Number(first[1]), 'SIGKILL');
  expect((await agent.run())[0]).toBe('Warm start.');
  const afterDeath = await agent.run();
  await writeFile(agent.version, '2');
  expect(await agent.run()).not.toContain(afterDeath[1]);
  const afterUpgrade = await agent.run();
  expect(new Set([first, afterDeath, afterUpgrade].flat()).size).toBe(4);

  await agent.warmRunners.stop();
  await expect.poll(() => processesIn(agent.root)).toEqual([]);
});

test('the supervisors of runs that warm nothing up are forked from one process too', async () => {
  const parents = [1, 2].map(async () => {
    const { workspace, log } = await createWorkspace();
    await workspace
      .run({ file: 'sh', args: ['-c', 'cut -d " " -f 4 /proc/$PPID/stat'], env: {} })
      .finally(workspace.close);
    return Number(log());
  });
  const [first, second] = await Promise.all(parents);
  expect(first).toBe(second);
  expect([NaN, 0, process.pid]).not.toContain(first);
});

/** An agent that has done one run. `run` gives the process ids of its supervisor and of their runner. */
async function startWithSpare() {
  const root = await realpath(await temporaryFolder());
  const warmRunners = createWarmRunners(root);
  onTestFinished(warmRunners.stop);
  async function run() {
    const { workspace, log } = await createWorkspace({ warmRunners });
    const args = ['-c', 'cut -d " " -f 1,4 /proc/$PPID/stat'];
    await workspace.run({ file: 'sh', args, env: {} }).finally(workspace.close);
    return log().trim().split(' ');
  }
  const [used, runner] = await run();
  const children = async () => (await execa({ reject: false })`ps -o pid= --ppid ${runner}`).stdout.trim();
  async function findSpare(other: string) {
    await expect.poll(children).toMatch(new RegExp(`^(?!${other}$)\\d+$`));
    return children();
  }
  return { root, warmRunners, run, runner, children, findSpare, spare: await findSpare(used) };
}

test('a supervisor waits for the next run, is passed over if it was killed, and ends with its agent', async () => {
  const { root, warmRunners, run, runner, children, findSpare, spare } = await startWithSpare();
  expect(await run()).toEqual([spare, runner]);

  process.kill(Number(await findSpare(spare)), 'SIGKILL');
  await expect.poll(children).toBe('');
  const [afterKill] = await run();
  await findSpare(afterKill);
  await warmRunners.stop();
  await expect.poll(() => processesIn(root)).toEqual([]);
});

test('one that is frozen does not keep its agent from stopping', async () => {
  const { root, warmRunners, spare } = await startWithSpare();
  process.kill(Number(spare), 'SIGSTOP');
  await warmRunners.stop();
  process.kill(Number(spare), 'SIGCONT');
  await expect.poll(() => processesIn(root)).toEqual([]);
});

test('a runner that cannot start says why, and the run goes on without it', async () => {
  const { runner } = await createTool('');
  const { workspace } = await createWorkspace();
  expect(await workspace.warmUp({ ...runner, python: '/no/python' })).toMatch(/ENOENT/);
  expect(await workspace.warmUp({ ...runner, args: [] })).toMatch(/^TypeError: warm_up/);
  expect(await workspace.run({ file: 'true', args: [], env: {} })).toMatchObject({ exitCode: 0 });
  await workspace.close();
});

test('runs share no randomness, though their process ids are the same', async () => {
  const agent = await createAgent(`import multiprocessing, random, ssl
print(random.random(), ssl.RAND_bytes(8), bytes(multiprocessing.current_process().authkey), sep="\\n")`);
  const isolation = { enabled: true, hide: [] };
  const logs = await Promise.all([agent.run({ isolation }), agent.run({ isolation })]);
  expect(new Set(logs.flat()).size).toBe(7);
});

test('an isolated run sees its command end, though the runner has loaded asyncio', async () => {
  // What asyncio does from Python 3.12 on. paramiko loads it.
  const asyncio = 'import signal\nos.register_at_fork(after_in_child=lambda: signal.set_wakeup_fd(-1))';
  // Its output ends first, so that only the signal tells of its end.
  const agent = await createAgent('os.closerange(1, 3)\nimport time\ntime.sleep(0.05)', asyncio);
  expect(await agent.run({ isolation: { enabled: true, hide: [] } })).toEqual(['Warm start.']);
});

/** A PYTHONUSERBASE with those files among its packages. */
async function install(files: Record<string, string>) {
  const env = { PYTHONUSERBASE: await temporaryFolder() };
  const { stdout: folder } = await execa(python, ['-m', 'site', '--user-site'], { env });
  return { env, folder: await writeTree(folder, files) };
}

test("a run's own libraries replace the runner's, and whatever depends on them is loaded again", async () => {
  const noting = (name: string, more = '') =>
    `import os\n${more}\nos.environ["LOADED"] = os.getenv("LOADED", "") + " ${name}"`;
  const machine = await install({
    'base.py': noting('base'),
    'upper.py': noting('upper', 'import base'),
    'hopeful.py': noting('hopeful', 'import importlib.util\nimportlib.util.find_spec("extra")'),
    'compiled/__init__.py': 'import base\nfrom . import _bz2',
  });
  const { stdout: extension } = await execa(python, ['-c', 'import _bz2; print(_bz2.__file__)']);
  const script = 'import base, upper, hopeful\nprint(os.getenv("LOADED", "nothing").strip())';
  await cp(extension, join(machine.folder, 'compiled/_bz2.so'));
  const path = `sys.path.append(${JSON.stringify(machine.folder)})`;
  const [plain, withCompiled] = await Promise.all([
    createAgent(`${path}\n${script}`, `${path}\nimport base, upper, hopeful`),
    createAgent('', `${path}\nimport compiled`),
  ]);
  const run = async (files: Record<string, string>, agent = plain) =>
    agent.run({ env: (await install(files)).env });

  expect(await run({ 'other.py': '', 'random.py': '' })).toEqual(['Warm start.', 'nothing']);
  expect(await run({ 'base.py': noting('own') })).toEqual(['Warm start.', 'own upper']);
  expect(await run({ 'base/notes.txt': '' })).toEqual(['Warm start.', 'nothing']);
  expect(await run({ 'extra.py': '' })).toEqual(['Warm start.', 'hopeful']);
  expect(await run({ 'early.pth': '' })).toEqual([
    "Cold start: an installed library changes Python's start with early.pth.",
    'base upper hopeful',
  ]);
  expect(await run({ 'base.py': '' }, withCompiled)).toEqual([
    "Cold start: compiled is compiled, so it cannot be loaded again to use the run's base.",
  ]);
});

test("a run's library leaves the runner's loaded if it comes later on the path", async () => {
  const machine = await install({ 'base.py': 'import os\nos.environ["LOADED"] = "again"' });
  const path = `sys.path.insert(0, ${JSON.stringify(machine.folder)})`;
  const agent = await createAgent('import base\nprint(os.getenv("LOADED"))', `${path}\nimport base`);
  const { env } = await install({ 'base.py': '', 'usercustomize.py': `import sys\n${path}` });
  expect(await agent.run({ env })).toEqual(['Warm start.', 'None']);
});

test.each([
  ['nothing else to finalize', ''],
  [
    'an object to finalize',
    'class Last:\n  def __del__(self, write=os.write): write(1, b"finalized")\nlast = Last()',
  ],
])('a warm process with %s ends as Python does', async (_, more) => {
  const agent = await createAgent(`import atexit, threading
file = open(os.dup(1), "w")
atexit.register(file.write, "flushed ")
threading.Timer(0.05, os.write, [1, b"joined "]).start()
${more}`);
  const [, said = ''] = await agent.run();
  expect(said.match(/joined|flushed|finalized/g)?.sort()).toEqual([
    ...(more ? ['finalized'] : []),
    'flushed',
    'joined',
  ]);
});

test('a cancel and a passed deadline each end a warm run, with all its processes', async () => {
  const marker = randomUUID();
  const agent = await createAgent(`os.system(${JSON.stringify(`${daemon(marker)}; echo ready; sleep 200`)})`);
  for (const way of ['cancel', 'deadline']) {
    const cancel = new AbortController();
    const { workspace, log } = await createWorkspace({
      warmRunners: agent.warmRunners,
      signal: cancel.signal,
    });
    await workspace.warmUp(agent.runner);
    const ending = workspace
      .run({ file: agent.file, args: [], env: {}, warm: true })
      .catch((error: unknown) => error);
    await expect.poll(log).toBe('Warm start.\nready\n');
    if (way === 'cancel') cancel.abort({ problems: [{ code: 'cancelled' }] });
    else workspace.keepUntil(0);
    expect(await ending).toMatchObject({
      problems: [{ code: way === 'cancel' ? 'cancelled' : 'lease_expired' }],
    });
    expect(await processesWith(marker)).toEqual([]);
  }
});

describe.each(users)('as the user %s', (uid) => {
  if (uid) beforeEach(needsRoot);

  async function start(script: string, ways: ('warm' | 'cold')[], enabled = true) {
    const { root, file, runner } = await createTool(script);
    const installation = join(root, 'app');
    for (const path of [
      'src/agent/workspace',
      'package.json',
      agentScript,
      'src/file-lock.ts',
      'src/problem.ts',
      'src/blueprint',
      'src/grains',
    ])
      await cp(join(checkout, path), join(installation, path), { recursive: true });
    await symlink(join(checkout, 'node_modules'), join(installation, 'node_modules'));
    const steps = ways.map((way) => ({ file, ...(way === 'warm' && { warm: true as const }) }));
    const scenario = { agentDirectory: join(root, 'agent'), isolation: { enabled, hide: [] }, uid, runner };
    return { root, agent: startAgent({ ...scenario, runs: [steps] }, { installation }) };
  }

  test('an isolated warm process has the privileges, signals, files and view of one that was started anew', async () => {
    const { agent } = await start(
      `import signal
print([line for line in open("/proc/self/status") if line.startswith(("Name", "Cap", "SigCgt", "SigBlk"))], [n for n in sorted(signal.valid_signals()) if signal.getsignal(n) == signal.SIG_IGN])
print(os.listdir("/proc/self/fd"))
print(os.stat("/proc/self/fd").st_uid, sys.path, sorted(os.environ), os.listdir("../../.."))
print(os.getsid(0) == os.getpid(), os.access("/proc/1/fd/0", os.F_OK), sum(map(str.isdigit, os.listdir("/proc"))))`,
      ['warm', 'cold'],
    );
    const [note, ...lines] = (await agent.result()).logs.join().trim().split('\n');
    expect(note).toBe('Warm start.');
    const [status, files, ...view] = lines.splice(0, 4);
    // The fourth is the listing's own. A new process may also inherit files from whatever started the tests.
    expect(files).toBe("['0', '1', '2', '3']");
    expect(lines).toEqual([status, expect.any(String), ...view]);
    expect(lines.at(-1)).toBe('True False 2');
  });

  test.each([true, false])(
    'killing the agent leaves neither runner nor run (isolated: %s)',
    async (enabled) => {
      const { root, agent } = await start(
        'os.system("setsid sleep 200 & echo ready; sleep 200")',
        ['warm'],
        enabled,
      );
      await expect.poll(agent.log).toBe('Warm start.\nready\n');
      agent.kill();
      await expect.poll(() => processesIn(root)).toEqual([]);
    },
  );
});
