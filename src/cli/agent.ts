import { once } from 'node:events';
import type { RunningAgent } from '../agent/agent.ts';
import type { AgentSettings } from './agent-settings.ts';
import { describeIsolation } from './banner.ts';
import { prepareDataDirectory } from './data-directory.ts';
import { secretPaths } from './key-files.ts';
import { createLog } from './log.ts';
import { listenForStop } from './signals.ts';

/** Executes runs until told to stop. It takes no lock, so several processes may share a data directory. */
export async function runAgent(settings: AgentSettings): Promise<void> {
  await prepareDataDirectory(settings.dataDir);
  const agent = await start(settings);
  const stop = AbortSignal.any([listenForStop(), agent.turnedAway]);
  console.log(
    `Grainyard agent "${agent.name}" is ready. Slots: ${String(settings.concurrency)}. Isolation: ${describeIsolation(agent.isolation)}. Data: ${settings.dataDir}`,
  );
  if (!stop.aborted) await once(stop, 'abort');
  console.log(
    agent.isolation === 'pod'
      ? 'Stopping. The runs under way go on in their pods.'
      : 'Stopping when the runs under way have finished. Signal again to interrupt them.',
  );
  await agent.stop();
  agent.turnedAway.throwIfAborted();
}

/** Only the transport in use is loaded, which spares an agent on HTTPS the database's client. */
async function start(settings: AgentSettings): Promise<RunningAgent> {
  const log = createLog(settings.logLevel);
  const runtime = {
    hide: secretPaths(settings),
    warm: settings.warmAnsible,
    runTimeoutSeconds: settings.runTimeout,
    env: process.env,
  };
  if ('server' in settings) {
    const { startRemoteAgent } = await import('../agent/http/remote-agent.ts');
    return startRemoteAgent({ ...settings, ...runtime }, log);
  }
  const { startLoneAgent } = await import('../server/lone-agent.ts');
  return startLoneAgent({ ...settings, ...runtime, offlineSeconds: undefined }, log);
}
