/**
 * `pg_dump` and `pg_restore`, which the embedded Postgres lacks. They must be no older than it, and Debian's may be.
 * @type {import('./tools.js').Tool}
 */
export const POSTGRES_CLIENT = {
  name: 'postgresql',
  version: '17',
  directory: 'postgresql',
  program: 'pg_dump',
  sources: ['conda-forge'],
};
