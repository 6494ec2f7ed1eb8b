import { existsSync } from 'node:fs';
import path from 'node:path';
import { type Database, openDatabase } from '../db/database.ts';
import { findEmbeddedPostgres, startEmbeddedPostgres } from '../db/embedded/postgres.ts';
import { requireMigrated } from '../db/migrate.ts';
import { tryLock } from '../file-lock.ts';
import { Refusal } from '../problem.ts';
import { createLog } from './log.ts';
import type { Settings } from './settings.ts';

/** For a command that works on a server's database, whether or not the server runs. */
export async function withInstalledDatabase<T>(
  { databaseUrl, dataDir }: Settings,
  work: (db: Database) => Promise<T>,
): Promise<T> {
  if (databaseUrl !== undefined) return withDatabase(databaseUrl, work);
  const directory = findCluster(dataDir);
  const lock = await tryLock(path.join(dataDir, 'lock'));
  if (!lock) return withDatabase(await findEmbeddedPostgres(directory), work);
  return withCluster(directory, work).finally(lock.release);
}

/** For one that also changes the data directory, and so keeps the server from starting meanwhile. */
export async function withStoppedServer<T>(
  { databaseUrl, dataDir }: Settings,
  work: (db: Database) => Promise<T>,
): Promise<T> {
  const lock = await tryLock(path.join(dataDir, 'lock'));
  if (!lock) {
    throw new Refusal('conflict', {
      code: 'data_directory_in_use',
      message: `A Grainyard server is using the data directory ${dataDir}.`,
      hint: 'Stop it, and run this again.',
    });
  }
  try {
    return await (databaseUrl === undefined
      ? withCluster(findCluster(dataDir), work)
      : withDatabase(databaseUrl, work));
  } finally {
    lock.release();
  }
}

function findCluster(dataDir: string): string {
  const directory = path.join(dataDir, 'postgres');
  if (existsSync(directory)) return directory;
  throw new Refusal('not_found', {
    code: 'no_database',
    message: `There is no database in ${dataDir}.`,
    hint: "Give this command the server's --data-dir or DATABASE_URL.",
  });
}

async function withCluster<T>(directory: string, work: (db: Database) => Promise<T>): Promise<T> {
  const postgres = await startEmbeddedPostgres(directory);
  return withDatabase(postgres.url, work).finally(() => postgres.stop());
}

async function withDatabase<T>(url: string, work: (db: Database) => Promise<T>): Promise<T> {
  await requireMigrated(url);
  const db = openDatabase(url, createLog('error'));
  return work(db).finally(() => db.close());
}
