import type { Logger } from 'pino';
import { startWorkers, type Workers } from '../db/queue.ts';
import type { Gateway } from '../environments/runs/gateway.ts';
import { agentTask } from '../environments/runs/jobs.ts';
import { repeat } from '../repeat.ts';
import { executeRun } from './execute-run.ts';
import { type SiteSettings, surveySite } from './site.ts';
import { tidy } from './tidy.ts';

const TIDY_MS = 30_000;

export interface AgentOptions extends SiteSettings {
  name: string;
  databaseUrl: string;
  concurrency: number;
}

/** Takes the runs queued for a name. Stopping it lets those under way finish. */
export async function startAgent(gateway: Gateway, options: AgentOptions, log: Logger): Promise<Workers> {
  const site = await surveySite(options, log);
  await gateway.register(options.name);

  async function take(runId: string): Promise<void> {
    const claimed = await gateway.claim(runId);
    if (!claimed) return;
    const { environmentId: environment, grain, phase } = claimed;
    await executeRun(gateway, claimed, site, log.child({ environment, run: runId, grain, phase }));
  }

  const workers = startWorkers(
    options.databaseUrl,
    { [agentTask(options.name)]: take },
    options.concurrency,
    log,
  );
  const tidying = repeat(TIDY_MS, () => tidy(gateway, site.directory), log);
  return {
    async stop() {
      await workers.stop();
      await tidying.stop();
    },
  };
}
