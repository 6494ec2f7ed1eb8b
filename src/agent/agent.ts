import { randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import type { Logger } from 'pino';
import type { AgentApi } from '../protocol/api.ts';
import { PROTOCOL_VERSION, type Registration } from '../protocol/messages.ts';
import { repeat } from '../repeat.ts';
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
  concurrency: number;
}

export interface RunningAgent {
  name: string;
  isolation: Registration['isolation'];
  /** Aborts, with the refusal, once the server will give it no more runs, as when its token has been replaced. */
  turnedAway: AbortSignal;
  /** Takes no more runs, and resolves when those under way are done. */
  stop(): Promise<void>;
}

export function identifyProcess(): Pick<Registration, 'protocolVersion' | 'id' | 'host' | 'pid' | 'version'> {
  return {
    protocolVersion: PROTOCOL_VERSION,
    id: randomUUID(),
    host: hostname(),
    pid: process.pid,
    version: VERSION,
  };
}

/** Executes the runs that `api` gives it. */
export async function startAgent(api: AgentApi, options: AgentOptions, log: Logger): Promise<RunningAgent> {
  const runtime = await createRuntime(options, log);
  const toolbox = createToolbox(runtime.env);
  const slots = createSlots(
    api,
    runtime,
    options.concurrency,
    toolbox.missingKinds,
    log.child({ agent: options.name }),
  );
  const own = identifyProcess();
  let draining = false;
  const describe = (): Omit<Registration, 'seconds'> => ({
    ...{ ...own, draining, slots: options.concurrency, busy: slots.busy() },
    ...{ isolation: runtime.isolationMode, tools: toolbox.tools(), missingKinds: toolbox.missingKinds() },
  });
  const heartbeat = await startHeartbeat(api, describe, toolbox, runtime, log);

  const claiming = slots.start();
  const rescuing = repeat(RESCUE_MS, () => rescueAbandoned(api, runtime, slots.inHand), log);
  const tidying = repeat(TIDY_MS, () => tidy(api, runtime, options.keepCacheDays), log);
  return {
    name: options.name,
    isolation: runtime.isolationMode,
    turnedAway: slots.turnedAway,
    async stop() {
      draining = true;
      await claiming.stop();
      await Promise.all([heartbeat.stop(), rescuing.stop(), tidying.stop(), runtime.warmRunners?.stop()]);
    },
  };
}
