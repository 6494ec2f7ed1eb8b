import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { createWorkspace, temporaryFolder } from '../../support/grain.ts';
import { daemon, processesWith, shell } from './processes.ts';
import { startAgent } from './start-agent.ts';

const interrupt = (graceSeconds: number) => ({ signal: 'SIGINT' as const, graceSeconds });
const expired = { problems: [{ code: 'lease_expired' }] };

/**
 * Like Terraform, it has a child, and writes a lot before it saves its state: the signals that both have had.
 * Its arguments are the file for that, and how many bytes to write while it waits for the first signal.
 */
const careful = `
import os, signal, sys, threading
signals = {signal.SIGINT, signal.SIGTERM}
signal.pthread_sigmask(signal.SIG_BLOCK, signals)
asked, ask = os.pipe()
if not (child := os.fork()):
    os.read(asked, 1)
    os._exit(len(signal.sigpending()))
os.write(1, b"ready\\n")
threading.Thread(target=os.write, args=(1, bytes(int(sys.argv[2]))), daemon=True).start()
first = signal.Signals(signal.sigwait(signals)).name
os.write(1, b"winding down\\n" * 100000)
more = signal.sigtimedwait(signals, 0.1)
os.write(ask, b".")
state = f"{first}, then {more}, child {os.wait()[1]}"
os.write(1, b"saved\\n")
with open(sys.argv[1], "w") as file:
    file.write(state)
`;
const savedState = 'SIGINT, then None, child 0';

async function prepareCareful(marker: string, bytes = 0) {
  const folder = await temporaryFolder();
  await writeFile(join(folder, 'careful.py'), careful);
  return {
    folder,
    script: `${daemon(marker)}; exec python3 ${folder}/careful.py ${folder}/state ${String(bytes)}`,
    state: () => readFile(join(folder, 'state'), 'utf8'),
  };
}

describe.each([true, false])('isolated: %s', (enabled) => {
  const isolation = { enabled, hide: [] };

  test('a cancel gives a careful command alone one SIGINT, and logs what it then writes', async () => {
    const marker = randomUUID();
    const { script, state } = await prepareCareful(marker);
    const controller = new AbortController();
    const { workspace, log } = await createWorkspace({ isolation, signal: controller.signal });
    const running = workspace.run({ ...shell(script), stop: interrupt(200) });
    await expect.poll(log).toContain('ready');
    controller.abort(new Error('cancelled'));
    await expect(running).rejects.toThrow('cancelled');
    await workspace.close();
    expect(await state()).toBe(savedState);
    // The daemon's shell may go on to say that its child was terminated.
    expect(log().startsWith(`ready\n${'winding down\n'.repeat(100_000)}saved\n`)).toBe(true);
    expect(await processesWith(marker)).toEqual([]);
  });

  test('a careful command saves its state when the agent is killed', async () => {
    const marker = randomUUID();
    const { folder, script, state } = await prepareCareful(marker);
    const agentDirectory = join(folder, 'agent');
    const agent = startAgent({ agentDirectory, isolation, stop: interrupt(200), runs: [[script]] });
    await expect.poll(agent.log).toContain('ready');
    agent.kill();
    await expect.poll(() => processesWith(marker)).toEqual([]);
    expect(await state()).toBe(savedState);
  });

  test('the deadline stops the run of a frozen agent whose pipes are full', async () => {
    const marker = randomUUID();
    const { folder, script, state } = await prepareCareful(marker, 2_000_000);
    const runs = [[`mkfifo ${folder}/go; echo waiting; cat ${folder}/go; ${script}`, `touch ${folder}/late`]];
    const agentDirectory = join(folder, 'agent');
    const agent = startAgent({ agentDirectory, isolation, stop: interrupt(200), keepSeconds: 2, runs });
    await expect.poll(agent.log).toContain('waiting');
    agent.signal('SIGSTOP');
    await writeFile(join(folder, 'go'), '');
    await expect.poll(state).toBe(savedState);
    await expect.poll(() => processesWith(marker)).toEqual([]);
    agent.signal('SIGCONT');
    await expect(agent.result()).rejects.toThrow('did not renew its lease');
    expect(existsSync(join(folder, 'late'))).toBe(false);
  });

  test('what ignores its signal is killed after the grace, and cannot flood the log meanwhile', async () => {
    const marker = randomUUID();
    const controller = new AbortController();
    const { workspace, log } = await createWorkspace({ isolation, signal: controller.signal });
    const script = `${daemon(marker, 'trap "" TERM;')}; trap yes INT; echo ready; while :; do wait; done`;
    const running = workspace.run({ ...shell(script), stop: interrupt(0.7) });
    await expect.poll(log).toContain('ready');
    controller.abort(new Error('cancelled'));
    await expect(running).rejects.toThrow('cancelled');
    await workspace.close();
    expect(await processesWith(marker)).toEqual([]);
    expect(log().length).toBeLessThan(5 * 2 ** 20);
    expect(log().slice(-100)).toMatch(/y\nThe run wrote too much.*\n$/);
  });
});

test('a renewal moves the deadline either way, and a command that is stopped has not succeeded', async () => {
  const { workspace, log } = await createWorkspace({ keepSeconds: 200 });
  const running = workspace.run(shell('trap "exit 0" TERM; echo ready; sleep 0.7; echo kept; sleep 200'));
  await expect.poll(log).toContain('ready');
  workspace.keepUntil(0.5);
  workspace.keepUntil(200);
  await expect.poll(log).toContain('kept');
  workspace.keepUntil(0);
  await expect(running).rejects.toMatchObject(expired);
});

test('a deadline that passes before the first command is final', async () => {
  const { workspace } = await createWorkspace({ keepSeconds: 0.001 });
  await delay(5);
  workspace.keepUntil(200);
  await expect(workspace.run(shell('touch late'))).rejects.toMatchObject(expired);
  expect(existsSync(join(workspace.home, 'late'))).toBe(false);
});
