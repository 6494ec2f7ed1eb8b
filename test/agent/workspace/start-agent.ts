import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { onTestFinished } from 'vitest';
import type { IsolationSupport } from '../../../src/agent/workspace/isolation.ts';
import { commandOn, type Machine } from '../../support/machines.ts';
import type { Scenario } from './agent-process.ts';

export const checkout = fileURLToPath(new URL('../../..', import.meta.url));
export const agentScript = 'test/agent/workspace/agent-process.ts';

interface Host {
  installation?: string;
  env?: Record<string, string>;
  machine?: Machine;
}

/** Plays a scenario in a process of its own, which a test can kill or give to another user. */
export function startAgent(
  scenario: Scenario,
  { installation = checkout, env = {}, machine = 'this machine' }: Host = {},
) {
  const args = ['--import=tsx', join(installation, agentScript), JSON.stringify(scenario)];
  const agent = execa(...commandOn(machine, process.execPath, args), { env, ipc: true, reject: false });
  const kill = () => void agent.kill('SIGKILL');
  onTestFinished(kill);
  let log = '';
  agent.stdout.on('data', (chunk: Buffer) => (log += chunk.toString()));
  return {
    kill,
    signal: (name: 'SIGSTOP' | 'SIGCONT') => void agent.kill(name),
    log: () => log,
    async result() {
      const { failed, stderr, ipcOutput } = await agent;
      if (failed) throw new Error(stderr);
      return ipcOutput[0] as { logs: string[]; probe: IsolationSupport };
    },
  };
}
