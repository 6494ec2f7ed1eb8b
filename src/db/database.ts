import { PrismaPg } from '@prisma/adapter-pg';
import type { Pool } from 'pg';
import type { Logger } from 'pino';
import { openPool } from './connection.ts';
import { type Prisma, PrismaClient } from './generated/client.ts';
import { listenForNotifications, type Notifications } from './notifications.ts';
import { nameStatement } from './prepared.ts';

/** Prisma inside or outside a transaction. */
export type Queries = Prisma.TransactionClient;

export interface Database {
  url: string;
  prisma: PrismaClient;
  /** For keeping and reaping leases, which must wait neither behind other work nor long for a lock. */
  prompt: PrismaClient;
  /** Executes a statement that carries much data. Prisma would copy that as text, and keep its last hundred copies. */
  executeBulky(statement: Prisma.Sql): Promise<unknown>;
  notifications: Notifications;
  close(): Promise<void>;
}

export function openDatabase(url: string, log: Logger): Database {
  const prisma = openPrisma(url, { max: 10 });
  const prompt = openPrisma(url, { max: 3, lock_timeout: 500 });
  const notifications = listenForNotifications(url, log);
  return {
    url,
    prisma: prisma.client,
    prompt: prompt.client,
    executeBulky: ({ text, values }) =>
      prisma.pool.query({ name: nameStatement({ sql: text }), text, values }),
    notifications,
    async close() {
      await Promise.all([notifications.close(), prisma.close(), prompt.close()]);
    },
  };
}

function openPrisma(...settings: Parameters<typeof openPool>): {
  client: PrismaClient;
  pool: Pool;
  close(): Promise<void>;
} {
  const pool = openPool(...settings);
  const client = new PrismaClient({
    adapter: new PrismaPg(pool, { statementNameGenerator: nameStatement }),
    // Any other format captures a stack for each query.
    errorFormat: 'minimal',
    transactionOptions: { maxWait: 10_000, timeout: 120_000 },
  });
  return {
    client,
    pool,
    async close() {
      await client.$disconnect();
      await pool.end();
    },
  };
}
