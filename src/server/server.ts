import { join } from 'node:path';
import type { Logger } from 'pino';
import { createKeyring, type KeySettings } from '../access/keyring.ts';
import { startAgent } from '../agent/agent.ts';
import type { SiteSettings } from '../agent/site.ts';
import { buildApp } from '../api/app.ts';
import type { EdgeSettings } from '../api/edge/edge.ts';
import { composeMessage } from '../api/wire/webhooks.ts';
import { createBackground } from '../background.ts';
import { SYNC_TASK, syncRepository } from '../catalog/sync.ts';
import { openDatabase } from '../db/database.ts';
import type { IsolationMode } from '../db/generated/enums.ts';
import { startWorkers } from '../db/queue.ts';
import { removeDeadProcesses } from '../environments/agents/processes.ts';
import { DEFAULT_AGENT } from '../environments/agents/routing.ts';
import { createGateway } from '../environments/runs/gateway.ts';
import { PIN_TASK } from '../environments/runs/jobs.ts';
import { pinLateSources } from '../environments/runs/pin-late.ts';
import { sweep } from '../environments/sweep.ts';
import { startSender } from '../environments/webhooks/sender.ts';
import type { Yard } from '../environments/yard.ts';
import { repeat } from '../repeat.ts';
import { setUpInstallation } from './installation.ts';
import { announceKeys } from './keys/holders.ts';
import { type RestoreSettings, watchForRestore } from './restore.ts';
import { startUpkeep, type UpkeepSettings } from './upkeep.ts';

const GIT_JOBS_AT_ONCE = 4;
const SWEEP_MS = 2000;

export interface ServerOptions
  extends EdgeSettings, KeySettings, RestoreSettings, SiteSettings, UpkeepSettings {
  host: string;
  port: number;
  databaseUrl: string;
  adminToken: string;
  /** Runs at once on the built-in agent; 0 turns it off. */
  concurrency: number;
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
    const yard: Yard = { db, keyring, catalog };
    await setUpInstallation(yard);
    const checkForRestore = await watchForRestore(yard, options, log);
    await checkForRestore();

    const app = await buildApp(yard, options, log, closing.signal);
    stops.push(() => app.close());
    const url = await app.listen({ host: options.host, port: options.port });

    // A job only starts its work, so that a git host that hangs keeps no worker from the other hosts.
    const fetching = createBackground(log);
    stops.push(fetching.stop);
    const gitTasks = {
      [SYNC_TASK]: (id: string) => fetching.start(syncRepository(catalog, id)),
      [PIN_TASK]: (id: string) => fetching.start(pinLateSources(yard, id)),
    };
    const gitWorkers = startWorkers(databaseUrl, gitTasks, GIT_JOBS_AT_ONCE, log);
    stops.push(() => gitWorkers.stop());

    stops.push(repeat(SWEEP_MS, () => checkForRestore().then(() => sweep(yard, log)), log).stop);
    stops.push(startUpkeep(yard, options, log).stop);
    stops.push(startSender(yard, composeMessage, log).stop);

    stops.push(repeat(SWEEP_MS, () => removeDeadProcesses(db.prisma), log).stop);

    if (concurrency === 0) return { url, close };
    const agent = await startAgent(createGateway(yard), { ...options, name: DEFAULT_AGENT }, log);
    stops.push(() => agent.stop());
    return { url, isolation: agent.isolation, close };
  } catch (error) {
    await close();
    throw error;
  }
}
