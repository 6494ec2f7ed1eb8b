import type { Keyring } from '../../access/keyring.ts';
import type { Queries } from '../../db/database.ts';

const LABEL = 'grainyard keys ';

/**
 * Names a process's keys in its connections' `application_name`. Each process keeps one open to listen,
 * so Postgres knows who is alive with which keys, and forgets one the moment it dies.
 */
export function announceKeys(databaseUrl: string, { ids }: Keyring): string {
  const name = encodeURIComponent(LABEL + ids.join(' '));
  return `${databaseUrl}${databaseUrl.includes('?') ? '&' : '?'}application_name=${name}`;
}

/** The key ids of the servers and agents that are connected, each list with the sealing key first. */
export async function listHeldKeys(queries: Queries): Promise<string[][]> {
  // Otherwise a transaction sees the connections as they were when it first looked.
  await queries.$executeRaw`SELECT pg_stat_clear_snapshot()`;
  const rows = await queries.$queryRaw<{ name: string }[]>`
    SELECT DISTINCT application_name AS name FROM pg_stat_activity
    WHERE datname = current_database() AND starts_with(application_name, ${LABEL})`;
  return rows.map(({ name }) => name.slice(LABEL.length).split(' '));
}
