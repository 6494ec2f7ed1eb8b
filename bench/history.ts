import type pg from 'pg';
import { type Contender, race } from './race.ts';
import type { Bench, Figure, Verdict } from './row.ts';
import type { Server } from './server.ts';
import { SPACE } from './server.ts';

const MEMBER = 'member@example.com';
/** How many environments are the member's, match a search, or have not ended, however long the history is. */
export const FEW = 100;

export const LOAD = { count: 100, connections: 1 };

/** Each read may take 1.5 times as long with the large history as with the small one. */
export async function compareReads<Name extends string>(
  bench: Bench,
  small: Record<Name, Contender>,
  large: Record<Name, Contender>,
): Promise<Verdict> {
  const details: string[] = [];
  const figures: Figure[] = [];
  for (const name of Object.keys(small) as Name[]) {
    // `race` warms up only the first.
    await large[name].run();
    const [baseline, ...others] = await race([small[name], large[name]], bench.rounds);
    details.push(name, ...[baseline, ...others].map(({ summary }) => `  ${summary}`));
    figures.push(...others.map(({ wall }) => ({ name, value: wall / baseline.wall, atMost: 1.5 })));
  }
  return { name: `${LOAD.count} requests, one at a time`, details, figures };
}

/** Adds a member of the space, and gives their token. */
export async function addMember(server: Server): Promise<string> {
  const login = { email: MEMBER, password: 'several unrelated words' };
  await server.call('POST', '/api/accounts/users', login);
  await server.call('POST', `${SPACE}/users`, { email: MEMBER });
  return (await server.call<{ access_token: string }>('POST', '/api/accounts/grainyard/login', login))
    .access_token;
}

/**
 * Copies the one stored environment, with its grains and runs, until there are `total`: `e1` and so on, each a
 * minute older. The member's and the live ones are spread evenly, so no list finds its page among the newest rows.
 */
export async function copyEnvironment(client: pg.Client, total: number): Promise<void> {
  const copy = (table: string, changes: string): Promise<unknown> =>
    client.query(`
      INSERT INTO ${table} SELECT copied.* FROM ${table} original, generate_series(1, ${total - 1}) n,
        jsonb_populate_record(original, jsonb_build_object(${changes})) copied`);
  // Skips the checks of foreign keys, which would take most of the time.
  await client.query('SET session_replication_role = replica');
  const every = total / FEW;
  const owner = `CASE n % ${every} WHEN 1 THEN '${MEMBER}' ELSE 'user' || n % 50 || '@example.com' END`;
  const isLive = `n % ${every} = 0`;
  await copy(
    'environments',
    `'id', 'e' || n, 'name', CASE n % ${every} WHEN 1 THEN 'Checkout-' ELSE 'copy-' END || n,
     'labels', jsonb_build_array(
       jsonb_build_object('key', 'team', 'value', CASE n % ${every} WHEN 1 THEN 'payments' ELSE 'team' || n % 50 END),
       jsonb_build_object('key', CASE n % ${every} WHEN 1 THEN 'audited' ELSE 'build' END, 'value', n::text)),
     'started_at', started_at - n * interval '1 minute',
     'owner_email', ${owner}, 'initiator_email', ${owner}, 'participants', ARRAY[${owner}],
     'status', CASE WHEN ${isLive} THEN 'active' ELSE 'ended' END,
     'ended_at', CASE WHEN NOT ${isLive} THEN now() END`,
  );
  for (const table of ['grains', 'revisions', 'revision_grains'])
    await copy(table, `'environment_id', 'e' || n`);
  await copy('operations', `'environment_id', 'e' || n, 'id', id || n`);
  await copy('operation_steps', `'operation_id', operation_id || n`);
  await copy(
    'runs',
    `'environment_id', 'e' || n, 'id', id || n, 'operation_id', operation_id || n, 'claim', claim || n`,
  );
  await client.query('INSERT INTO tallies (space_id, change) SELECT id, $1 FROM spaces', [total - 1]);
  // As autovacuum would have, over the time that such a history takes.
  await client.query('VACUUM ANALYZE');
}
