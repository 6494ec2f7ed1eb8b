import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { migrate } from '../../src/db/migrate.ts';
import type { ServerOptions } from '../../src/server/server.ts';
import { createDatabase } from '../support/database.ts';
import { startTestServer } from '../support/server.ts';
import { requireTool } from '../support/tools.ts';

export const FIXTURE_KEY = '0123456789abcdef'.repeat(4);
export const FIXTURE_SPACE = '/api/spaces/shop';

/** Starts this release on a database that an earlier one wrote. The repository that it names is gone. `change` is SQL for its rows. */
export async function openFixture(commit: string, options: Partial<ServerOptions>, change = '') {
  const databaseUrl = await createDatabase();
  const file = fileURLToPath(new URL(`fixtures/${commit}.sql`, import.meta.url));
  await execa(requireTool('postgresql/bin/psql'), [
    '--set=ON_ERROR_STOP=1',
    '--single-transaction',
    '--file',
    file,
    '--command',
    change,
    databaseUrl,
  ]);
  await migrate(databaseUrl);
  const server = await startTestServer({ databaseUrl, secretKey: FIXTURE_KEY, ...options });
  const rows = await server.sql('SELECT id, name FROM environments');
  const named = (name: string) =>
    server.environmentAt(FIXTURE_SPACE, String(rows.find((row) => row.name === name)?.id));
  return { server, named };
}
