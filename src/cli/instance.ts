import { once } from 'node:events';
import { createServer } from 'node:net';
import path from 'node:path';
import { startEmbeddedPostgres } from '../db/embedded/postgres.ts';
import { migrate } from '../db/migrate.ts';
import { Refusal } from '../problem.ts';
import { type Server, type ServerOptions, startServer } from '../server/server.ts';
import { claimDataDirectory } from './data-directory.ts';
import { loadKeys, loadSecret, secretPaths } from './key-files.ts';
import { createLog } from './log.ts';
import { adminTokenSchema, type Settings } from './settings.ts';

/** A server together with its data directory and its database. */
export interface Instance extends Pick<Server, 'url' | 'isolation'> {
  /** Absent when the token was given as a setting. */
  tokenFile?: string;
  /** Resolves if the embedded Postgres ends by itself. */
  failure: Promise<Refusal>;
  close(): Promise<void>;
}

export async function startInstance(
  settings: Settings,
  { ignoresSchedules }: Pick<ServerOptions, 'ignoresSchedules'> = {},
): Promise<Instance> {
  const { host, port, dataDir, concurrency, leaseSeconds, isolation, passEnv } = settings;
  const { syncSeconds, keepLogDays, keepEnvironmentDays, keepCacheDays } = settings;
  const { tlsCert, tlsKey, trustedProxies, corsOrigins, rateLimit, requestSeconds } = settings;
  const tokenFile = path.join(dataDir, 'admin-token');
  const undo: (() => Promise<void> | void)[] = [];
  try {
    const lock = await claimDataDirectory(dataDir);
    undo.push(lock.release);
    await requireFreePort(host, port);
    const adminToken = settings.adminToken ?? (await loadSecret(tokenFile, adminTokenSchema));
    const keys = await loadKeys(settings);

    const postgres = settings.databaseUrl
      ? {
          url: settings.databaseUrl,
          filesId: undefined,
          failure: new Promise<never>(() => undefined),
          stop: () => undefined,
        }
      : await startEmbeddedPostgres(path.join(dataDir, 'postgres'));
    undo.push(() => postgres.stop());
    await migrate(postgres.url);

    const server = await startServer({
      ...{ host, port, dataDir, adminToken, ...keys, concurrency, leaseSeconds, isolation, passEnv },
      ...{ syncSeconds, keepLogDays, keepEnvironmentDays, keepCacheDays, ignoresSchedules },
      defaultAgentToken: settings.defaultAgentToken,
      publicUrl: settings.publicUrl,
      mailServer:
        settings.smtp && settings.smtpFrom ? { ...settings.smtp, from: settings.smtpFrom } : undefined,
      keepAuditDays: settings.keepAuditDays,
      hide: secretPaths(settings),
      warm: settings.warmAnsible,
      ...{ tlsCert, tlsKey, trustedProxies, corsOrigins, rateLimit, requestSeconds },
      runTimeoutSeconds: settings.runTimeout,
      databaseUrl: postgres.url,
      databaseFilesId: postgres.filesId,
      env: process.env,
      log: createLog(settings.logLevel),
    });
    undo.push(() => server.close());
    return {
      url: server.url,
      isolation: server.isolation,
      tokenFile: settings.adminToken ? undefined : tokenFile,
      failure: postgres.failure,
      close: () => unwind(undo),
    };
  } catch (error) {
    await unwind(undo);
    throw error;
  }
}

/** Last first, and every step even when one fails. */
async function unwind(steps: (() => Promise<void> | void)[]): Promise<void> {
  try {
    await steps.pop()?.();
  } finally {
    if (steps.length > 0) await unwind(steps);
  }
}

const CAUSES: Record<string, string> = {
  EADDRINUSE: 'the port is in use',
  EACCES: 'this user may not use that port',
  EADDRNOTAVAIL: 'this machine has no such address',
};

/** Tries the address, so that a refusal comes before the database has been started for nothing. */
async function requireFreePort(host: string, port: number): Promise<void> {
  const probe = createServer((socket) => socket.destroy());
  try {
    await once(probe.listen(port, host), 'listening');
  } catch (error) {
    const { code = '', message } = error as NodeJS.ErrnoException;
    throw new Refusal('conflict', {
      code: 'cannot_listen',
      message: `Cannot listen on ${host} port ${String(port)}: ${CAUSES[code] ?? message}.`,
      hint: 'Choose another with --port or --host.',
    });
  }
  await once(probe.close(), 'close');
}
