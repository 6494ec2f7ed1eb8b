import type { Pool, PoolClient, QueryResult } from 'pg';
import { nameStatement } from './database.ts';
import { Prisma } from './generated/client.ts';

type Statement = TemplateStringsArray | Prisma.Sql;

/** What Prisma and a plain connection can both do. They agree on text, booleans, 32-bit integers, arrays and JSON. */
export interface RawQueries {
  $queryRaw<Rows>(statement: Statement, ...values: unknown[]): Promise<Rows>;
  $executeRaw(statement: Statement, ...values: unknown[]): Promise<unknown>;
}

/**
 * SQL that goes straight to pg, for the statements between one run and the next, and for a log. Prisma takes longer
 * over a statement than Postgres does, copies its data as text, and keeps its last hundred copies.
 */
export interface Direct extends RawQueries {
  $transaction<T>(work: (tx: RawQueries) => Promise<T>): Promise<T>;
}

export function directTo(pool: Pool): Direct {
  return {
    ...queriesOn(pool),
    async $transaction(work) {
      const connection = await pool.connect();
      try {
        await connection.query('BEGIN');
        const result = await work(queriesOn(connection));
        await connection.query('COMMIT');
        connection.release();
        return result;
      } catch (error) {
        const isBroken = await connection.query('ROLLBACK').then(
          () => false,
          () => true,
        );
        connection.release(isBroken);
        throw error;
      }
    },
  };
}

function queriesOn(connection: Pool | PoolClient): RawQueries {
  function send(statement: Statement, ...rest: unknown[]): Promise<QueryResult> {
    const { text, values } = 'raw' in statement ? Prisma.sql(statement, ...rest) : statement;
    return connection.query({ name: nameStatement({ sql: text }), text, values });
  }
  return {
    $queryRaw: async <Rows>(...call: Parameters<typeof send>) => (await send(...call)).rows as Rows,
    $executeRaw: send,
  };
}
