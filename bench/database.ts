import { join } from 'node:path';
import pg from 'pg';
import { findEmbeddedPostgres } from '../src/db/embedded/postgres.ts';
import type { Bench } from './row.ts';
import type { Server } from './server.ts';

/** A session with the server's embedded Postgres. */
export async function connectTo(
  bench: Bench,
  server: Server,
  database = 'postgres',
): Promise<{ url: string; client: pg.Client }> {
  const url = new URL(database, await findEmbeddedPostgres(join(server.dataDir, 'postgres'))).href;
  const client = new pg.Client({ connectionString: url });
  await client.connect();
  bench.defer(() => client.end());
  return { url, client };
}
