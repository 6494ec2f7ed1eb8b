import { existsSync, readFileSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { createWorkspace, temporaryFolder } from '../../support/grain.ts';
import { shell } from './processes.ts';

const pidsIn = (log: string) => [...log.matchAll(/^pid (\d+)$/gm)].map((match) => Number(match[1]));

/** Starts a child, and a daemon that forks twice into a session of its own; each of the three prints its id. */
const family = {
  file: 'python3',
  env: {},
  args: [
    '-c',
    `
import os, signal, time
if os.fork() == 0:
    os.setsid()
    if os.fork():
        os._exit(0)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
else:
    os.wait()
    os.fork()
os.write(1, b"pid %d\\n" % os.getpid())
time.sleep(200)
`,
  ],
};

function isAlive(pid: number) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

test('output of both streams arrives in order, with the exit code', async () => {
  const { workspace, log } = await createWorkspace();
  const result = await workspace.run(
    shell('echo 1; echo 2 >&2; echo 3 >/dev/stdout; echo 4 >/dev/stderr; exit 7'),
  );
  expect({ ...result, log: log() }).toEqual({ exitCode: 7, tail: '1\n2\n3\n4\n', log: '1\n2\n3\n4\n' });
  expect(await workspace.run(shell('kill -9 $$'))).toEqual({ exitCode: 137, tail: '' });
});

test('a command has its own session and home, blocking pipes, no input and no terminal', async () => {
  const { workspace, log } = await createWorkspace();
  const script = `
import json, os, sys
print(json.dumps([os.getsid(0) == os.getpid(), [os.get_blocking(n) for n in range(3)], sys.stdin.read(),
                  os.isatty(1), os.getcwd(), os.environ["HOME"]]))`;
  await workspace.run({ file: 'python3', args: ['-c', script], env: {} });
  expect(JSON.parse(log())).toEqual([true, [true, true, true], '', false, workspace.home, workspace.home]);
});

test("a command's variables reach it and not the supervisor", async () => {
  const { workspace, log } = await createWorkspace({
    files: { tool: '#!/bin/sh\necho "$PYTHONHOME $TEXT"\n' },
  });
  const { root: PATH } = await workspace.checkout({ path: '.' });
  await workspace.run({ file: 'tool', args: [], env: { PATH, PYTHONHOME: '/nowhere', TEXT: 'żółć $(x)' } });
  expect(log()).toBe('/nowhere żółć $(x)\n');
});

test('a missing program is refused, with how to install it', async () => {
  const empty = await temporaryFolder();
  const missing = (hint: string) => ({
    problems: [{ code: 'tool_missing', hint: expect.stringContaining(hint) }],
  });
  const { workspace } = await createWorkspace();
  await expect(
    workspace.run({ file: 'ansible-playbook', args: [], env: { PATH: empty } }),
  ).rejects.toMatchObject(missing('install ansible-core'));
  const bare = await createWorkspace({ env: { PATH: empty } });
  await expect(bare.workspace.run(shell('true'))).rejects.toMatchObject(missing('install python3'));
});

test('a variable too long for the system is refused', async () => {
  const { workspace } = await createWorkspace();
  await expect(workspace.run(shell('true', { BIG: 'x'.repeat(3_000_000) }))).rejects.toMatchObject({
    problems: [{ code: 'command_not_started', hint: expect.stringContaining('too long') }],
  });
});

test('a NUL in an argument and a "=" in the name of a variable are refused', async () => {
  const { workspace } = await createWorkspace();
  await expect(workspace.run(shell('echo \0'))).rejects.toThrow('null byte');
  await expect(workspace.run(shell('true', { 'A=B': 'c' }))).rejects.toThrow('cannot name a variable');
  expect(await workspace.run(shell('echo "$A[${B-unset}]"', { A: 'b=c d\n', B: '' }))).toMatchObject({
    tail: 'b=c d\n[]\n',
  });
});

test('NUL bytes, invalid UTF-8 and a line of 10 MB reach the log as they are', async () => {
  const chunks: Buffer[] = [];
  const { workspace } = await createWorkspace({ write: (chunk) => Promise.resolve(void chunks.push(chunk)) });
  const exit = await workspace.run(shell(String.raw`head -c 10000000 /dev/zero; printf '\na\377\0b\n'`));
  const expected = Buffer.concat([Buffer.alloc(10_000_000), Buffer.from('\na\xff\0b\n', 'latin1')]);
  expect(Buffer.concat(chunks).equals(expected)).toBe(true);
  expect(exit).toEqual({ exitCode: 0, tail: 'a\ufffd\0b\n' });
});

test('the supervisor loads none of the modules that are slow to import', async () => {
  const script =
    'import sys; sys.path.append("src/agent/workspace"); import supervisor.main; print(*sys.modules)';
  const loaded = (await execa('python3', ['-I', '-S', '-c', script])).stdout.split(' ');
  expect(loaded).toContain('supervisor.main');
  expect(loaded.filter((name) => /^(json|subprocess|re|typing|contextlib|enum)$/.test(name))).toEqual([]);
});

test('a slow log loses nothing', async () => {
  let bytes = 0;
  const { workspace } = await createWorkspace({
    async write(chunk) {
      await new Promise((resolve) => setTimeout(resolve, 2));
      bytes += chunk.length;
    },
  });
  await workspace.run(shell('head -c 5000000 /dev/zero'));
  expect(bytes).toBe(5_000_000);
});

test('a stalled log holds the command back, and does not hold up an abort', async () => {
  const controller = new AbortController();
  let writes = 0;
  const write = () => new Promise<void>(() => writes++);
  const { workspace } = await createWorkspace({ signal: controller.signal, write });
  const running = workspace.run(shell('head -c 50000000 /dev/zero; touch finished'));
  await expect.poll(() => writes).toBe(1);
  controller.abort(new Error('cancelled'));
  await expect(running).rejects.toThrow('cancelled');
  expect(existsSync(join(workspace.home, 'finished'))).toBe(false);
});

test('a log that fails stops the command', async () => {
  let pids: number[] = [];
  const { workspace } = await createWorkspace({
    write(chunk) {
      pids = pidsIn(chunk.toString());
      return Promise.reject(new Error('no database'));
    },
  });
  await expect(workspace.run(shell('echo pid $$; exec sleep 200'))).rejects.toThrow('no database');
  expect(pids.map(isAlive)).toEqual([false]);
});

test('a background service outlives a run that is not isolated, and can go on writing', async () => {
  const cwd = await temporaryFolder();
  const { workspace } = await createWorkspace();
  const service = 'mkfifo go; (cat go; head -c 1000000 /dev/zero && touch served) &';
  expect(await workspace.run({ ...shell(service), cwd })).toMatchObject({ exitCode: 0 });
  await workspace.close();
  await writeFile(join(cwd, 'go'), '');
  await expect.poll(() => existsSync(join(cwd, 'served'))).toBe(true);
});

test('an abort lets the command clean up, and then nothing starts', async () => {
  const controller = new AbortController();
  const { workspace } = await createWorkspace({ signal: controller.signal });
  const running = workspace.run(
    shell('trap "touch cleaned; exit" TERM; touch ready; while :; do sleep 1; done'),
  );
  await expect.poll(() => existsSync(join(workspace.home, 'ready'))).toBe(true);
  controller.abort(new Error('cancelled'));
  await expect(running).rejects.toBe(controller.signal.reason);
  await expect(workspace.run(shell('touch late'))).rejects.toBe(controller.signal.reason);
  expect(['cleaned', 'late'].map((name) => existsSync(join(workspace.home, name)))).toEqual([true, false]);
});

test('an abort leaves no process, not even a daemon that ignores SIGTERM', async () => {
  const controller = new AbortController();
  const { workspace, log } = await createWorkspace({ signal: controller.signal });
  const running = workspace.run(family);
  await expect.poll(() => pidsIn(log())).toHaveLength(3);
  controller.abort(new Error('cancelled'));
  await expect(running).rejects.toThrow('cancelled');
  expect(pidsIn(log()).filter(isAlive)).toEqual([]);
});

test('an abort between commands ends what they left in the background', async () => {
  const controller = new AbortController();
  const { workspace, log } = await createWorkspace({ signal: controller.signal });
  await workspace.run(shell('sleep 200 & echo pid $!'));
  controller.abort();
  await workspace.close();
  expect(pidsIn(log()).map(isAlive)).toEqual([false]);
});

test('a background process still writes to the log during later commands, and stays out of their tail', async () => {
  const { workspace, log } = await createWorkspace();
  await workspace.run(shell('mkfifo go done; (cat go; echo tunnel; echo >done) &'));
  const { tail } = await workspace.run(shell(': >go; read _ <done; echo playbook'));
  expect({ tail, log: log() }).toEqual({ tail: 'playbook\n', log: 'tunnel\nplaybook\n' });
});

test('commands given at once run in turn, also after one that cannot start', async () => {
  const { workspace, log } = await createWorkspace();
  const commands = [shell('echo 1'), { ...shell('echo 2'), cwd: '/nowhere' }, shell('echo 3')];
  const [, second] = await Promise.allSettled(commands.map((command) => workspace.run(command)));
  expect(second).toMatchObject({ reason: { message: expect.stringContaining('(/nowhere)') } });
  expect(log()).toBe('1\n3\n');
});

test('a command can have its own directory, lose a variable and print to a file', async () => {
  const { workspace, log } = await createWorkspace();
  const stdout = join(workspace.scratch, 'out');
  await workspace.run({
    ...shell('echo "$PWD ${LANG-unset}"; echo noise >&2', { LANG: null }),
    cwd: '/',
    stdout,
  });
  expect([readFileSync(stdout, 'utf8'), log()]).toEqual(['/ unset\n', 'noise\n']);
});

test('the tail of a long output is its last whole lines', async () => {
  const { workspace } = await createWorkspace();
  const { tail } = await workspace.run(shell('yes 123456789 | head -n 20000'));
  expect(tail).toBe('123456789\n'.repeat(6553));
  expect(await workspace.run(shell('head -c 70000 /dev/zero'))).toEqual({ exitCode: 0, tail: '' });
});
