import { Refusal } from '../problem.ts';

/** `allow` and `no-verify` as the nearest that pg has among libpq's modes. */
const SSL_MODES = new Map([
  ['allow', 'prefer'],
  ['no-verify', 'require'],
]);

/**
 * A database URL in the form in which pg reads it as `psql` does. Its `options` are given apart, because in the URL
 * they would take the place of our own.
 */
export function readDatabaseUrl(url = ''): { connectionString: string; options: string } {
  const [address = '', ...rest] = url.split('?');
  const query = new URLSearchParams(rest.join('?'));
  const options = query.get('options') ?? process.env.PGOPTIONS ?? '';
  const schema = query.get('schema') ?? /search[_-]path=(\S+)/.exec(options)?.[1] ?? 'public';
  if (schema !== 'public') {
    throw new Refusal('conflict', {
      code: 'database_schema',
      message: `DATABASE_URL names the schema "${schema}", and Grainyard keeps its tables in "public".`,
      hint: 'Remove the schema from the URL, and give Grainyard a database of its own.',
    });
  }
  query.delete('options');
  const mode = query.get('sslmode');
  if (mode !== null) {
    query.set('sslmode', SSL_MODES.get(mode) ?? mode);
    query.set('uselibpqcompat', 'true');
  }
  return { connectionString: `${address}?${query.toString()}`, options };
}
