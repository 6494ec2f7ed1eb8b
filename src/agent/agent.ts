import type { Logger } from 'pino';
import { startWorkers, type Workers } from '../db/queue.ts';
import type { Gateway } from '../environments/runs/gateway.ts';
import { agentTask } from '../environments/runs/jobs.ts';
import { executeRun, type Site } from './execute-run.ts';

export interface AgentOptions extends Site {
  name: string;
  databaseUrl: string;
  concurrency: number;
}

/** Takes the runs queued for a name. Stopping it lets those under way finish. */
export async function startAgent(gateway: Gateway, options: AgentOptions, log: Logger): Promise<Workers> {
  await gateway.register(options.name);

  async function take(runId: string): Promise<void> {
    const run = await gateway.claim(runId);
    if (!run) return;
    await executeRun(
      gateway,
      run,
      options,
      log.child({ environment: run.environmentId, run: run.id, grain: run.grain }),
    );
  }

  return startWorkers(options.databaseUrl, { [agentTask(options.name)]: take }, options.concurrency, log);
}
