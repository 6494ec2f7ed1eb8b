import { PrismaPg } from '@prisma/adapter-pg';
import type { ClientBase, Pool } from 'pg';
import type { Logger } from 'pino';
import { joinTransaction, openPool } from './connection.ts';
import { type Prisma, PrismaClient } from './generated/client.ts';
import { listenForNotifications, type Notifications } from './notifications.ts';

/** Prisma inside or outside a transaction. */
export type Queries = Prisma.TransactionClient;

export interface Database {
  url: string;
  prisma: PrismaClient;
  /** For keeping and reaping leases, which must wait neither behind other work nor long for a lock. */
  leases: PrismaClient;
  /** Prisma's own connections, for `queryAlone`. */
  pool: Pool;
  notifications: Notifications;
  close(): Promise<void>;
}

export function openDatabase(url: string, log: Logger): Database {
  const pools = [openPool(url, { max: 10 }), openPool(url, { max: 3, lock_timeout: 500 })] as const;
  const [prisma, leases] = [prismaOn(pools[0]), prismaOn(pools[1])];
  const notifications = listenForNotifications(url, log);
  return {
    ...{ url, prisma, leases, notifications },
    pool: pools[0],
    async close() {
      await Promise.all([notifications.close(), prisma.$disconnect(), leases.$disconnect()]);
      await Promise.all(pools.map((pool) => pool.end()));
    },
  };
}

/**
 * Runs one statement outside any transaction, without Prisma's work on its values and rows. This is for statements that
 * carry many bytes, which Prisma copies as text several times, and for those that every run or poll makes.
 */
export function queryAlone<Row>({ pool }: Database, statement: Prisma.Sql): Promise<Row[]> {
  return send(pool, statement);
}

export type Query = <Row>(statement: Prisma.Sql) => Promise<Row[]>;

/** The same within a transaction of Prisma's, which has given its `pg_backend_pid()`. It rejects once that is over. */
export function queryWithin(pid: number): Query {
  const connection = joinTransaction(pid);
  return async (statement) => send(connection(), statement);
}

async function send<Row>(to: Pool | ClientBase, { text, values }: Prisma.Sql): Promise<Row[]> {
  return (await to.query({ name: nameStatement({ sql: text }), text, values })).rows as Row[];
}

function prismaOn(pool: Pool): PrismaClient {
  return new PrismaClient({
    adapter: new PrismaPg(pool, { statementNameGenerator: nameStatement }),
    // Any other format captures a stack for each query.
    errorFormat: 'minimal',
    transactionOptions: { maxWait: 10_000, timeout: 120_000 },
  });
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
