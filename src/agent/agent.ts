import type { Logger } from 'pino';
import { startWorkers, type Workers } from '../db/queue.ts';
import type { Gateway } from '../environments/runs/gateway.ts';
import { agentTask } from '../environments/runs/jobs.ts';
import { repeat } from '../repeat.ts';
import { rescueAbandoned } from './rescue.ts';
import { type SiteSettings, surveySite } from './site.ts';
import { takeRun } from './take.ts';
import { tidy } from './tidy.ts';

const RESCUE_MS = 1000;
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

  const inHand = new Set<string>();
  async function take(runId: string): Promise<void> {
    if (inHand.has(runId)) return;
    inHand.add(runId);
    await takeRun(gateway, runId, site, log).finally(() => inHand.delete(runId));
  }

  const workers = startWorkers(
    options.databaseUrl,
    { [agentTask(options.name)]: take },
    options.concurrency,
    log,
  );
  const rescuing = repeat(RESCUE_MS, () => rescueAbandoned(gateway, site, inHand), log);
  const tidying = repeat(TIDY_MS, () => tidy(gateway, site.directory), log);
  return {
    async stop() {
      await workers.stop();
      await Promise.all([rescuing.stop(), tidying.stop(), site.warmRunners?.stop()]);
    },
  };
}
