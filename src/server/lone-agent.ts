import type { Logger } from 'pino';
import { createKeyring, type KeySettings } from '../access/keyring.ts';
import { type AgentOptions, type RunningAgent, startAgent } from '../agent/agent.ts';
import { openDatabase } from '../db/database.ts';
import { requireMigrated } from '../db/migrate.ts';
import { createAgentApi } from '../runs/agent-api.ts';
import { joinInstallation } from './installation.ts';
import { announceKeys } from './keys/holders.ts';
import { watchForRestore } from './restore.ts';

/** Starts an agent with no server around it, on a database that a server has set up. */
export async function startLoneAgent(
  options: AgentOptions & KeySettings & { databaseUrl: string },
  log: Logger,
): Promise<RunningAgent> {
  await requireMigrated(options.databaseUrl);
  const keyring = createKeyring(options.secretKey, options.otherSecretKeys);
  const store = { db: openDatabase(announceKeys(options.databaseUrl, keyring), log), keyring };
  try {
    await joinInstallation(store);
    const checkForRestore = await watchForRestore(store, options, log);
    await checkForRestore();
    const agent = await startAgent(createAgentApi(store, options.name), options, log);
    return { ...agent, stop: () => agent.stop().finally(() => store.db.close()) };
  } catch (error) {
    await store.db.close();
    throw error;
  }
}
