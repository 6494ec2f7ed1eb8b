import { randomBytes } from 'node:crypto';
import pg from 'pg';
import { inject } from 'vitest';

/** The URL of a fresh, migrated database. It goes away with the test run. */
export function createTestDatabase(): Promise<string> {
  return createDatabase('TEMPLATE migrated');
}

export async function createDatabase(options = ''): Promise<string> {
  const name = `test_${randomBytes(8).toString('hex')}`;
  await query(inject('postgresUrl'), `CREATE DATABASE ${name} ${options}`);
  return new URL(`/${name}`, inject('postgresUrl')).href;
}

export async function query(url: string, sql: string): Promise<Record<string, unknown>[]> {
  const client = new pg.Client(url);
  await client.connect();
  try {
    return (await client.query(sql)).rows;
  } finally {
    await client.end();
  }
}
