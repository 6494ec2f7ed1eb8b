import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import pg from 'pg';
import type { TestProject } from 'vitest/node';
import { startEmbeddedPostgres } from '../../src/db/embedded/postgres.ts';
import { migrate } from '../../src/db/migrate.ts';

declare module 'vitest' {
  interface ProvidedContext {
    postgresUrl: string;
    /** A directory that lasts as long as the test run. */
    scratch: string;
  }
}

/** Starts the Postgres that all test files share, with a database named `migrated` for them to clone. */
export default async function setUp(project: TestProject) {
  const directory = await mkdtemp(path.join(tmpdir(), 'grainyard-test-postgres-'));
  const scratch = await mkdtemp(path.join(tmpdir(), 'grainyard-test-'));
  project.provide('scratch', scratch);
  let postgres = await startEmbeddedPostgres(directory);
  const tearDown = async () => {
    await postgres.stop();
    await Promise.all([directory, scratch].map((each) => rm(each, { recursive: true })));
  };
  try {
    const client = new pg.Client(postgres.url);
    await client.connect();
    await client.query('CREATE DATABASE migrated');
    await client.query('ALTER SYSTEM SET fsync = off');
    await client.query('ALTER SYSTEM SET max_connections = 300');
    await client.end();
    await postgres.stop();
    postgres = await startEmbeddedPostgres(directory);
    await migrate(new URL('/migrated', postgres.url).href);
  } catch (error) {
    await tearDown();
    throw error;
  }
  project.provide('postgresUrl', postgres.url);
  return tearDown;
}
