import { once } from 'node:events';
import { startLoneAgent } from '../server/lone-agent.ts';
import type { AgentSettings } from './agent-settings.ts';
import { describeIsolation } from './banner.ts';
import { prepareDataDirectory } from './data-directory.ts';
import { secretPaths } from './key-files.ts';
import { createLog } from './log.ts';
import { listenForStop } from './signals.ts';

/** Executes runs until told to stop. It takes no lock, so several processes may share a data directory. */
export async function runAgent(settings: AgentSettings): Promise<void> {
  await prepareDataDirectory(settings.dataDir);
  const agent = await startLoneAgent(
    {
      ...settings,
      hide: secretPaths(settings),
      warm: settings.warmAnsible,
      runTimeoutSeconds: settings.runTimeout,
      env: process.env,
    },
    createLog(settings.logLevel),
  );
  const stopped = once(listenForStop(), 'abort');
  console.log(
    `Grainyard agent "${settings.name}" is ready. Slots: ${String(settings.concurrency)}. Isolation: ${describeIsolation(agent.isolation)}. Data: ${settings.dataDir}`,
  );
  await stopped;
  console.log('Stopping when the runs under way have finished. Signal again to interrupt them.');
  await agent.stop();
}
