// Plays an agent: opens a workspace for each list of steps, all at once, and sends its parent what they printed.
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { probeIsolation } from '../../../src/agent/workspace/isolation.ts';
import { createWarmRunners } from '../../../src/agent/workspace/warm-runners.ts';
import { openWorkspace } from '../../../src/agent/workspace/workspace.ts';
import type { Command, WarmRunner } from '../../../src/grains/sdk/workspace.ts';

/** A shell script; a program; a cache entry, which becomes `$ENTRY`; or an overlay, whose `file` gets the run's number. */
type Step = string | Pick<Command, 'file' | 'warm'> | { key: string; build: string } | { overlay: string };

export interface Scenario {
  agentDirectory: string;
  runs: Step[][];
  isolation?: { enabled: boolean; hide: string[] };
  runner?: WarmRunner;
  uid?: number | undefined;
  /** Renewed for as long as this process is awake. */
  keepSeconds?: number;
  /** For every script. */
  stop?: Command['stop'];
}

const scenario = JSON.parse(process.argv[2] ?? '') as Scenario;
const env = { PATH: `/usr/bin:/bin:${process.env.PATH ?? ''}` };

if (scenario.uid !== undefined) {
  process.setgroups?.([]);
  process.setgid?.(scenario.uid);
  process.setuid?.(scenario.uid);
}

const probe = await probeIsolation(env);
const { enabled, hide } = scenario.isolation ?? { enabled: false, hide: [] };
const landlockAbi = probe.mechanism === 'landlock' ? probe.abi : undefined;
const warmRunners = createWarmRunners(scenario.agentDirectory, enabled && !landlockAbi);

async function play(steps: Step[], index: number) {
  const id = String(index);
  let log = '';
  const workspace = openWorkspace({
    ...scenario,
    isolation: { enabled, hide, landlockAbi },
    runId: `run-${id}`,
    environmentId: `environment-${id}`,
    spaceId: 'space',
    env,
    warmRunners,
    signal: new AbortController().signal,
    fetchSource: () => Promise.reject(new Error('There are no sources here.')),
    write(chunk) {
      log += chunk.toString();
      process.stdout.write(chunk);
      return Promise.resolve();
    },
  });
  const { keepSeconds, stop } = scenario;
  if (keepSeconds) setInterval(workspace.keepUntil, 50, keepSeconds).unref();
  if (scenario.runner) await workspace.warmUp(scenario.runner);
  const variables = { RUN: id, AGENT: String(process.pid), SHARED: workspace.shared, ENTRY: '' };
  const shell = async (script: string, cwd = workspace.home) =>
    void (await workspace.run({
      file: 'sh',
      args: ['-c', script],
      env: variables,
      cwd,
      ...(stop && { stop }),
    }));
  for (const step of steps) {
    if (typeof step === 'string') await shell(step);
    else if ('file' in step) await workspace.run({ ...step, args: [], env: scenario.runner?.env ?? {} });
    else if ('overlay' in step)
      await writeFile(join((await workspace.overlay(step.overlay)) ?? '/nowhere', 'file'), id);
    else
      variables.ENTRY = await workspace.cached({ key: step.key, build: (draft) => shell(step.build, draft) });
  }
  await workspace.close();
  return log;
}

process.send?.({ logs: await Promise.all(scenario.runs.map(play)), probe });
await warmRunners.stop();
