import { createHash, randomUUID } from 'node:crypto';
import { readdir, readFile } from 'node:fs/promises';
import { Logger as QueueLogger, runMigrations as migrateQueue } from 'graphile-worker';
import type pg from 'pg';
import { Refusal } from '../problem.ts';
import { Connection, openPool } from './connection.ts';

const MIGRATIONS = new URL('../../prisma/migrations/', import.meta.url);

/** The table as Prisma's CLI makes it, so that `prisma migrate status` agrees with us. */
const CREATE_HISTORY = `
  CREATE TABLE IF NOT EXISTS _prisma_migrations (
    id varchar(36) PRIMARY KEY,
    checksum varchar(64) NOT NULL,
    finished_at timestamptz,
    migration_name varchar(255) NOT NULL,
    logs text,
    rolled_back_at timestamptz,
    started_at timestamptz NOT NULL DEFAULT now(),
    applied_steps_count integer NOT NULL DEFAULT 0
  )`;

/** The lock that Prisma's CLI takes, so that neither runs beside the other. */
const LOCK = 72707369;

/** Brings a database up to this release, without the engine that Prisma's CLI would have to download. */
export async function migrate(url: string): Promise<void> {
  const client = await connect(url);
  try {
    await requireUtf8(client);
    await requireGrants(client);
    await client.query('SELECT pg_advisory_lock($1)', [LOCK]);
    await client.query(CREATE_HISTORY);
    for (const name of await findPending(client)) await apply(client, name);
    const pgPool = openPool(url, { max: 2 });
    await migrateQueue({ pgPool, logger: new QueueLogger(() => () => undefined) }).finally(() =>
      pgPool.end(),
    );
  } finally {
    // Ending the session frees the lock and rolls back a migration that failed.
    await client.end();
  }
}

/** For a process that must not migrate: refuses a database that is not at exactly this release. */
export async function requireMigrated(url: string): Promise<void> {
  const client = await connect(url);
  try {
    const history = await client.query("SELECT WHERE to_regclass('_prisma_migrations') IS NOT NULL");
    if (history.rowCount === 1 && (await findPending(client)).length === 0) return;
    throw new Refusal('conflict', {
      code: 'database_not_migrated',
      message: 'The database has not been migrated to this release of Grainyard.',
      hint: 'Start "grainyard serve" of the same release on it first.',
    });
  } finally {
    await client.end();
  }
}

async function connect(url: string): Promise<pg.Client> {
  const client = new Connection({ connectionString: url });
  try {
    await client.connect();
    return client;
  } catch (error) {
    // A name with several addresses fails with an AggregateError, which has a code and no message.
    const { message, code } = error as NodeJS.ErrnoException;
    throw new Refusal('conflict', {
      code: 'database_unreachable',
      message: `Cannot connect to Postgres at ${client.host}:${String(client.port)}: ${message || String(code)}.`,
      hint: message.includes('does not support SSL')
        ? 'Write sslmode=disable. Unlike psql, Grainyard does not fall back to a plain connection.'
        : 'Check that it runs and that DATABASE_URL is right, or unset that to use the embedded Postgres.',
    });
  }
}

async function requireUtf8(client: pg.Client): Promise<void> {
  const { rows } = await client.query<{ server_encoding: string }>('SHOW server_encoding');
  const encoding = String(rows[0]?.server_encoding);
  if (encoding === 'UTF8') return;
  throw new Refusal('conflict', {
    code: 'database_not_utf8',
    message: `The database's encoding is ${encoding}, and Grainyard needs UTF8.`,
    hint: "Make one with: CREATE DATABASE grainyard ENCODING 'UTF8' TEMPLATE template0",
  });
}

/** A database that has the job queue's schema needs no further one. */
async function requireGrants(client: pg.Client): Promise<void> {
  const { rows } = await client.query<{ grant: string }>(`
    SELECT format('GRANT CREATE ON SCHEMA public TO %I;', current_user) AS grant
    WHERE NOT has_schema_privilege('public', 'CREATE')
    UNION ALL
    SELECT format('GRANT CREATE ON DATABASE %I TO %I;', current_database(), current_user)
    WHERE NOT has_database_privilege(current_database(), 'CREATE') AND to_regnamespace('graphile_worker') IS NULL`);
  if (rows.length === 0) return;
  throw new Refusal('conflict', {
    code: 'database_not_granted',
    message: `The database's user may not create tables, until its owner runs: ${rows.map(({ grant }) => grant).join(' ')}`,
  });
}

async function findPending(client: pg.Client): Promise<string[]> {
  const entries = await readdir(MIGRATIONS, { withFileTypes: true });
  const known = entries.filter((entry) => entry.isDirectory()).map(({ name }) => name);
  const { rows } = await client.query<{ name: string }>(
    'SELECT migration_name AS name FROM _prisma_migrations WHERE finished_at IS NOT NULL AND rolled_back_at IS NULL',
  );
  const applied = rows.map(({ name }) => name);
  const unknown = applied.find((name) => !known.includes(name));
  if (unknown !== undefined) {
    throw new Refusal('conflict', {
      code: 'database_too_new',
      message: `The database has the migration ${unknown}, which this release of Grainyard does not know.`,
      hint: 'A newer release or another program migrated it. Run that release, or use another database.',
    });
  }
  return known.filter((name) => !applied.includes(name)).sort();
}

async function apply(client: pg.Client, name: string): Promise<void> {
  const sql = await readFile(new URL(`${name}/migration.sql`, MIGRATIONS), 'utf8');
  await client.query('BEGIN');
  await client.query(sql).catch((error: unknown) => {
    throw new Refusal('conflict', {
      code: 'migration_failed',
      message: `The migration ${name} failed and was rolled back: ${(error as Error).message}.`,
      hint: 'Grainyard needs a database of its own, owned by the user in DATABASE_URL.',
    });
  });
  await client.query(
    `INSERT INTO _prisma_migrations (id, checksum, migration_name, finished_at, applied_steps_count)
     VALUES ($1, $2, $3, clock_timestamp(), 1)`,
    [randomUUID(), createHash('sha256').update(sql).digest('hex'), name],
  );
  await client.query('COMMIT');
}
