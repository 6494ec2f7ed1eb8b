import { randomBytes } from 'node:crypto';
import { pino } from 'pino';
import { expect } from 'vitest';
import { startRemoteAgent } from '../../src/agent/http/remote-agent.ts';
import { type ServerOptions, startServer } from '../../src/server/server.ts';
import { afterFile, temporaryDirectory } from './cleanup.ts';
import { connectTo } from './client.ts';
import { createTestDatabase, query } from './database.ts';
import { transport } from './tools.ts';

export { temporaryDirectory };

export type TestServer = Awaited<ReturnType<typeof startTestServer>>;

/** The production server on its own database and port, until the test file ends. Logging an error fails the file. */
export async function startTestServer(overrides: Partial<ServerOptions> = {}) {
  const errors: string[] = [];
  const options: ServerOptions = {
    host: '127.0.0.1',
    port: 0,
    dataDir: await temporaryDirectory(),
    databaseUrl: overrides.databaseUrl ?? (await createTestDatabase()),
    adminToken: randomBytes(16).toString('hex'),
    secretKey: randomBytes(32).toString('hex'),
    concurrency: 8,
    leaseSeconds: 30,
    runTimeoutSeconds: 600,
    syncSeconds: 0,
    keepLogDays: 0,
    keepEnvironmentDays: 0,
    keepCacheDays: 0,
    isolation: 'auto',
    passEnv: [],
    trustedProxies: [],
    corsOrigins: [],
    rateLimit: 1000,
    requestSeconds: 120,
    env: process.env,
    log: pino({ level: 'error' }, { write: (line) => errors.push(line) }),
    ...overrides,
  };
  let server = await start(options);
  afterFile(async () => {
    await server.close();
    expect(errors).toEqual([]);
  });

  return {
    ...connectTo(() => server.url, options.adminToken),
    options,
    sql: (text: string) => query(options.databaseUrl, text),
    async restart(changes: Partial<ServerOptions> = {}) {
      await server.close();
      server = await start(Object.assign(options, changes));
    },
  };
}

/** On the transport `http`, an agent with a token takes the place of the built-in one. */
async function start(options: ServerOptions) {
  if (transport !== 'http' || options.concurrency === 0 || options.tlsCert) return startServer(options);
  const agentToken = `agent-${options.secretKey}`;
  const server = await startServer({ ...options, concurrency: 0, defaultAgentToken: agentToken });
  const agent = await startRemoteAgent(
    { ...options, server: server.url, agentToken, offlineSeconds: 0 },
    options.log,
  );
  return { ...server, close: () => agent.stop().then(server.close) };
}
