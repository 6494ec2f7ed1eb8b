import { randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import type { Logger } from 'pino';
import type { IsolationMode } from '../db/generated/enums.ts';
import { startWorkers, type Workers } from '../db/queue.ts';
import type { Report } from '../environments/agents/processes.ts';
import type { Gateway } from '../environments/runs/gateway.ts';
import { agentTask } from '../environments/runs/jobs.ts';
import { repeat } from '../repeat.ts';
import { VERSION } from '../version.ts';
import { startHeartbeat } from './heartbeat.ts';
import { rescueAbandoned } from './rescue.ts';
import { type SiteSettings, surveySite } from './site.ts';
import { createSlots } from './slots.ts';
import { tidy } from './tidy.ts';
import { createToolbox } from './toolbox.ts';

const RESCUE_MS = 1000;
const TIDY_MS = 30_000;

export interface AgentOptions extends SiteSettings {
  name: string;
  databaseUrl: string;
  concurrency: number;
}

export interface RunningAgent extends Workers {
  isolation: IsolationMode;
}

/** Takes the runs queued for a name. Stopping it lets those under way finish. */
export async function startAgent(
  gateway: Gateway,
  options: AgentOptions,
  log: Logger,
): Promise<RunningAgent> {
  const site = await surveySite(options, log);
  const toolbox = createToolbox(site.env);
  const own = { id: randomUUID(), agent: options.name, host: hostname(), pid: process.pid, version: VERSION };
  const queueIds: string[] = [];
  let draining = false;
  const slots = createSlots(
    gateway,
    site,
    options.concurrency,
    () => (draining ? undefined : { agent: options.name, lacking: toolbox.lacking() }),
    log.child({ agent: options.name }),
  );
  const describe = (): Report => ({
    ...{ ...own, queueIds, draining, slots: options.concurrency, busy: slots.busy() },
    ...{ isolation: site.isolationMode, tools: toolbox.tools(), lacking: toolbox.lacking() },
  });
  const heartbeat = await startHeartbeat(gateway, describe, toolbox, site.leaseSeconds, log);

  const workers = startWorkers(
    options.databaseUrl,
    { [agentTask(options.name)]: slots.occupy },
    options.concurrency,
    log,
    { lacking: () => toolbox.lacking(), onStart: (id) => queueIds.push(id) },
  );
  const rescuing = repeat(RESCUE_MS, () => rescueAbandoned(gateway, site, slots.inHand), log);
  const tidying = repeat(TIDY_MS, () => tidy(gateway, site, options.keepCacheDays), log);
  return {
    isolation: site.isolationMode,
    async stop() {
      draining = true;
      await workers.stop();
      await Promise.all([heartbeat.stop(), rescuing.stop(), tidying.stop(), site.warmRunners?.stop()]);
    },
  };
}
