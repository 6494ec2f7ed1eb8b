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
  const context = { db: openDatabase(announceKeys(options.databaseUrl, keyring), log), keyring };
  try {
    await joinInstallation(context);
    const checkForRestore = await watchForRestore(context, options, log);
    await checkForRestore();
    const agent = await startAgent(createAgentApi(context, options.name), options, log);
    return { ...agent, stop: () => agent.stop().finally(() => context.db.close()) };
  } catch (error) {
    await context.db.close();
    throw error;
  }
}
