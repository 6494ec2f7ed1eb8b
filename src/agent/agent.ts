import { randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import type { Logger } from 'pino';
import type { Report } from '../agents/processes.ts';
import type { IsolationMode } from '../db/generated/enums.ts';
import { startWorkers, type Workers } from '../db/queue.ts';
import { agentTask } from '../environments/runs/jobs.ts';
import { repeat } from '../repeat.ts';
import type { Gateway } from '../runs/agent-api.ts';
import { VERSION } from '../version.ts';
import { startHeartbeat } from './heartbeat.ts';
import { rescueAbandoned, tidy } from './housekeeping.ts';
import { createRuntime, type RuntimeSettings } from './runtime.ts';
import { createSlots } from './slots.ts';
import { createToolbox } from './toolbox.ts';

const RESCUE_MS = 1000;
const TIDY_MS = 30_000;

export interface AgentOptions extends RuntimeSettings {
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
  const runtime = await createRuntime(options, log);
  const toolbox = createToolbox(runtime.env);
  const own = { id: randomUUID(), agent: options.name, host: hostname(), pid: process.pid, version: VERSION };
  const queueIds: string[] = [];
  let draining = false;
  const slots = createSlots(
    gateway,
    runtime,
    options.concurrency,
    () => (draining ? undefined : { agent: options.name, lacking: toolbox.lacking() }),
    log.child({ agent: options.name }),
  );
  const describe = (): Report => ({
    ...{ ...own, queueIds, draining, slots: options.concurrency, busy: slots.busy() },
    ...{ isolation: runtime.isolationMode, tools: toolbox.tools(), lacking: toolbox.lacking() },
  });
  const heartbeat = await startHeartbeat(gateway, describe, toolbox, runtime.leaseSeconds, log);

  const workers = startWorkers(
    options.databaseUrl,
    { [agentTask(options.name)]: slots.occupy },
    options.concurrency,
    log,
    { lacking: () => toolbox.lacking(), onStart: (id) => queueIds.push(id) },
  );
  const rescuing = repeat(RESCUE_MS, () => rescueAbandoned(gateway, runtime, slots.inHand), log);
  const tidying = repeat(TIDY_MS, () => tidy(gateway, runtime, options.keepCacheDays), log);
  return {
    isolation: runtime.isolationMode,
    async stop() {
      draining = true;
      await workers.stop();
      await Promise.all([heartbeat.stop(), rescuing.stop(), tidying.stop(), runtime.warmRunners?.stop()]);
    },
  };
}
