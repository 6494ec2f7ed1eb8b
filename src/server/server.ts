import { join } from 'node:path';
import type { Logger } from 'pino';
import { createKeyring, type KeySettings } from '../access/keyring.ts';
import { startAgent } from '../agent/agent.ts';
import type { RuntimeSettings } from '../agent/runtime.ts';
import { removeDeadProcesses } from '../agents/processes.ts';
import { DEFAULT_AGENT } from '../agents/routing.ts';
import { setAgentToken } from '../agents/tokens.ts';
import { buildApp } from '../api/app.ts';
import type { EdgeSettings } from '../api/edge/edge.ts';
import { composeMessage } from '../api/wire/webhook-messages.ts';
import { createBackground } from '../background.ts';
import { FILES_TASK } from '../catalog/environment-files.ts';
import { SYNC_TASK, syncRepository } from '../catalog/sync.ts';
import { openDatabase } from '../db/database.ts';
import type { IsolationMode } from '../db/generated/enums.ts';
import { startWorkers } from '../db/queue.ts';
import { applyDueFiles, enqueueDueFiles } from '../environment-files/due.ts';
import { startQueued } from '../environments/commands/start-queued.ts';
import type { ServerContext } from '../environments/context.ts';
import { QUEUE_TASK } from '../environments/store/operations.ts';
import { dispatchEvents } from '../environments/store/outbox.ts';
import { PIN_TASK } from '../environments/store/runs.ts';
import { repeat } from '../repeat.ts';
import { createAgentApi } from '../runs/agent-api.ts';
import { pinLateSources } from '../runs/pin-late.ts';
import { sweep } from '../runs/sweep.ts';
import type { MailServer } from '../webhooks/channels/mail-server.ts';
import { queueDeliveries } from '../webhooks/dispatch.ts';
import { announceGoneAgents } from '../webhooks/gone-agents.ts';
import { announceNearEnds } from '../webhooks/near-ends.ts';
import { startSender } from '../webhooks/sender.ts';
import { triggerWorkflows } from '../workflows/triggers/events.ts';
import { setUpInstallation } from './installation.ts';
import { announceKeys } from './keys/holders.ts';
import { type RestoreSettings, watchForRestore } from './restore.ts';
import { startScheduler } from './scheduler.ts';
import { startUpkeep, type UpkeepSettings } from './upkeep.ts';
import { trackUptime } from './uptime.ts';

const GIT_JOBS_AT_ONCE = 4;
const SWEEP_MS = 2000;
/** For how many leases an agent must be silent to count as gone. */
const GONE_AFTER_LEASES = 2;
const EVERY_ADDRESS = ['0.0.0.0', '::'];

export interface ServerOptions
  extends EdgeSettings, KeySettings, RestoreSettings, RuntimeSettings, UpkeepSettings {
  host: string;
  port: number;
  /** The origin at which people reach the portal, with no slash at its end. */
  publicUrl?: string;
  mailServer?: MailServer;
  databaseUrl: string;
  adminToken: string;
  /** Lets the agent `default` connect over HTTPS, where nobody can ask the API for a token first. */
  defaultAgentToken?: string;
  /** Runs at once on the built-in agent; 0 turns it off. */
  concurrency: number;
  /** For a server that runs only while a command does. Actions, drift checks and workflows then start only when asked for. */
  ignoresSchedules?: boolean;
  log: Logger;
}

export interface Server {
  url: string;
  /** Of the built-in agent, if there is one. */
  isolation?: IsolationMode;
  /** Lets the runs under way finish, then stops. */
  close(): Promise<void>;
}

/** Starts the API, the sweep, the git workers and the built-in agent, on a migrated database. */
export async function startServer(options: ServerOptions): Promise<Server> {
  const { databaseUrl, dataDir, concurrency, log } = options;
  const keyring = createKeyring(options.secretKey, options.otherSecretKeys);
  const db = openDatabase(announceKeys(databaseUrl, keyring), log);
  const stops = [() => db.close()];
  const closing = new AbortController();
  const close = async (): Promise<void> => {
    closing.abort();
    for (const stop of stops.splice(0).reverse()) await stop();
  };

  try {
    const catalog = { db, keyring, mirrorsDir: join(dataDir, 'mirrors') };
    const context: ServerContext = { db, keyring, catalog };
    await setUpInstallation(context);
    if (options.defaultAgentToken !== undefined)
      await setAgentToken(db.prisma, DEFAULT_AGENT, options.defaultAgentToken);
    const checkForRestore = await watchForRestore(context, options, log);
    await checkForRestore();

    const app = await buildApp(context, options, log, closing.signal);
    stops.push(() => app.close());
    const url = await app.listen({ host: options.host, port: options.port });

    // A job only starts its work, so that a git host that hangs keeps no worker from the other hosts.
    const fetching = createBackground(log);
    stops.push(fetching.stop);
    const gitTasks = {
      [SYNC_TASK]: (id: string) => fetching.start(syncRepository(catalog, id)),
      [QUEUE_TASK]: (id: string) => fetching.start(startQueued(context, id)),
      [FILES_TASK]: (id: string) => fetching.start(applyDueFiles(context, Number(id))),
      [PIN_TASK]: (id: string) => fetching.start(pinLateSources(context, id)),
    };
    const gitWorkers = startWorkers(databaseUrl, gitTasks, GIT_JOBS_AT_ONCE, log);
    stops.push(() => gitWorkers.stop());

    const countUptime = trackUptime();
    async function checkAndSweep(): Promise<void> {
      await checkForRestore();
      const servingSeconds = countUptime();
      await sweep(context, log, servingSeconds);
      await announceGoneAgents(context, GONE_AFTER_LEASES * options.leaseSeconds, servingSeconds);
    }
    stops.push(repeat(SWEEP_MS, checkAndSweep, log).stop);
    stops.push(repeat(SWEEP_MS, () => enqueueDueFiles(db.prisma), log).stop);
    stops.push(startUpkeep(context, options, log).stop);
    if (!options.ignoresSchedules) stops.push(startScheduler(context, checkForRestore, log).stop);
    const dispatch = (): Promise<void> => dispatchEvents(context, [queueDeliveries, triggerWorkflows]);
    const portalUrl = options.publicUrl ?? (EVERY_ADDRESS.includes(options.host) ? undefined : url);
    const sending = { dispatch, compose: composeMessage, portalUrl, mailServer: options.mailServer };
    stops.push(startSender(context, sending, log).stop);
    stops.push(repeat(SWEEP_MS, () => announceNearEnds(context), log).stop);

    stops.push(repeat(SWEEP_MS, () => removeDeadProcesses(db.prisma), log).stop);

    if (concurrency === 0) return { url, close };
    const agent = await startAgent(
      createAgentApi(context, DEFAULT_AGENT),
      { ...options, name: DEFAULT_AGENT },
      log,
    );
    stops.push(() => agent.stop());
    return { url, isolation: agent.isolation, close };
  } catch (error) {
    await close();
    throw error;
  }
}
