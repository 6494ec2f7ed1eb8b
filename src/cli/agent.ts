import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { startLoneAgent } from '../server/lone-agent.ts';
import type { AgentSettings } from './agent-settings.ts';
import { prepareDataDirectory } from './data-directory.ts';
import { createLog } from './log.ts';
import { readSettings } from './settings.ts';
import { listenForStop } from './signals.ts';

/** Executes runs until told to stop. It takes no lock, so several processes may share a data directory. */
export async function runAgent(settings: AgentSettings): Promise<void> {
  await prepareDataDirectory(settings.dataDir);
  const agent = await startLoneAgent(
    {
      ...settings,
      // A server on this machine keeps its key and its token there.
      hide: [readSettings({}, {}).dataDir].filter(
        (directory) => directory !== settings.dataDir && existsSync(directory),
      ),
      warm: settings.warmAnsible,
      runTimeoutSeconds: settings.runTimeout,
      env: process.env,
    },
    createLog(settings.logLevel),
  );
  const stopped = once(listenForStop(), 'abort');
  console.log(
    `Grainyard agent "${settings.name}" is ready. Slots: ${String(settings.concurrency)}. Data: ${settings.dataDir}`,
  );
  await stopped;
  console.log('Stopping when the runs under way have finished. Signal again to interrupt them.');
  await agent.stop();
}
