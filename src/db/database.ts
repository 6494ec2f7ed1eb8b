import { PrismaPg } from '@prisma/adapter-pg';
import type { Logger } from 'pino';
import { openPool } from './connection.ts';
import { type Direct, directTo } from './direct.ts';
import { type Prisma, PrismaClient } from './generated/client.ts';
import { listenForNotifications, type Notifications } from './notifications.ts';

/** Prisma inside or outside a transaction. */
export type Queries = Prisma.TransactionClient;

/** Two ways into one pool of connections. */
interface Clients {
  prisma: PrismaClient;
  direct: Direct;
}

export interface Database extends Clients {
  url: string;
  /** For keeping and reaping leases, which must wait neither behind other work nor long for a lock. */
  prompt: Clients;
  notifications: Notifications;
  close(): Promise<void>;
}

export function openDatabase(url: string, log: Logger): Database {
  const main = openClients(url, { max: 10 });
  const prompt = openClients(url, { max: 3, lock_timeout: 500 });
  const notifications = listenForNotifications(url, log);
  return {
    url,
    ...main.clients,
    prompt: prompt.clients,
    notifications,
    async close() {
      await Promise.all([notifications.close(), main.close(), prompt.close()]);
    },
  };
}

function openClients(...settings: Parameters<typeof openPool>): {
  clients: Clients;
  close(): Promise<void>;
} {
  const pool = openPool(...settings);
  const prisma = new PrismaClient({
    adapter: new PrismaPg(pool, { statementNameGenerator: nameStatement }),
    // Any other format captures a stack for each query.
    errorFormat: 'minimal',
    transactionOptions: { maxWait: 10_000, timeout: 120_000 },
  });
  return {
    clients: { prisma, direct: directTo(pool) },
    async close() {
      await prisma.$disconnect();
      await pool.end();
    },
  };
}

const names = new Map<string, string>();

/**
 * A statement with a name is planned once for each connection. Ours get one: they are few, and find rows by key.
 * Prisma's, which name the schema, get none: they come in endless shapes, and a list's best plan depends on its values.
 */
export function nameStatement({ sql }: { sql: string }): string {
  if (sql.includes('"public".')) return '';
  const name = names.get(sql) ?? `s${String(names.size)}`;
  names.set(sql, name);
  return name;
}

const PATIENCE_MS = 2000;

/** Answers in time even when the database neither replies nor refuses. */
export function isReachable(queries: Queries): Promise<boolean> {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, PATIENCE_MS, false);
    const settle = (reachable: boolean) => (): void => {
      clearTimeout(timer);
      resolve(reachable);
    };
    queries.$queryRaw`SELECT 1`.then(settle(true), settle(false));
  });
}
