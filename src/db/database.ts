import { PrismaPg } from '@prisma/adapter-pg';
import pg from 'pg';
import type { Logger } from 'pino';
import { type Prisma, PrismaClient } from './generated/client.ts';
import { listenForNotifications, type Notifications } from './notifications.ts';

/** Prisma inside or outside a transaction. */
export type Queries = Prisma.TransactionClient;

export interface Database {
  url: string;
  prisma: PrismaClient;
  notifications: Notifications;
  close(): Promise<void>;
}

export function openDatabase(url: string, log: Logger): Database {
  // The adapter reads and writes times as if the session were in UTC.
  const pool = new pg.Pool({
    connectionString: url,
    options: '-c TimeZone=UTC',
    connectionTimeoutMillis: 10_000,
    keepAlive: true,
  });
  // A lost connection fails its own query; without listeners it would also end the process.
  pool.on('error', (error) => {
    log.debug({ err: error }, 'lost an idle database connection');
  });
  pool.on('connect', (client) => client.on('error', () => undefined));
  const prisma = new PrismaClient({
    adapter: new PrismaPg(pool),
    transactionOptions: { maxWait: 10_000, timeout: 120_000 },
  });
  const notifications = listenForNotifications(url, log);
  return {
    url,
    prisma,
    notifications,
    async close() {
      await notifications.close();
      await prisma.$disconnect();
      await pool.end();
    },
  };
}
