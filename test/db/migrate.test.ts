import { createHash, randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { runMigrations } from 'graphile-worker';
import { expect, test } from 'vitest';
import { diffAgainstSchema } from '../../scripts/schema-diff.ts';
import { migrate } from '../../src/db/migrate.ts';
import { createDatabase, createTestDatabase, query } from '../support/database.ts';

const refusal = (code: string) => ({ problems: [{ code }] });

test('the migrations build exactly prisma/schema.prisma (else: npm run migration -- NAME)', async () => {
  expect(await diffAgainstSchema(await createTestDatabase())).toBe('');
});

test('a database that differs from the schema is noticed', async () => {
  const url = await createTestDatabase();
  await query(url, 'ALTER TABLE spaces ADD COLUMN stray text');
  expect(await diffAgainstSchema(url)).toContain('DROP COLUMN "stray"');
});

test('servers that start together apply each migration once, and record it as Prisma would', async () => {
  const url = await createDatabase();
  await Promise.all([migrate(url), migrate(url), migrate(url)]);

  const history = await query(url, 'SELECT migration_name, checksum FROM _prisma_migrations');
  expect(history).not.toEqual([]);
  expect(new Set(history.map((row) => row.migration_name)).size).toBe(history.length);
  for (const { migration_name, checksum } of history) {
    const sql = readFileSync(`prisma/migrations/${migration_name}/migration.sql`);
    expect(checksum).toBe(createHash('sha256').update(sql).digest('hex'));
  }
  expect(await query(url, 'SELECT id FROM graphile_worker.jobs')).toEqual([]);
});

test('a migration that fails leaves nothing behind, and works once the cause is gone', async () => {
  const url = await createDatabase();
  await query(url, 'CREATE TABLE runs ()');
  await expect(migrate(url)).rejects.toMatchObject(refusal('migration_failed'));
  expect(await query(url, "SELECT to_regclass('spaces') AS name")).toEqual([{ name: null }]);

  await query(url, 'DROP TABLE runs');
  await migrate(url);
  expect(await query(url, 'SELECT * FROM spaces')).toEqual([]);
});

test('a user who may not create extensions gets everything but the index for searching names', async () => {
  const url = await createDatabase();
  const limited = Object.assign(new URL(url), {
    username: `user${randomBytes(6).toString('hex')}`,
    password: 'x',
  });
  const [user, database] = [limited.username, limited.pathname.slice(1)];
  await query(url, `CREATE ROLE ${user} LOGIN PASSWORD 'x'; GRANT CREATE ON DATABASE ${database} TO ${user}`);
  await runMigrations({ connectionString: limited.href });
  await query(
    url,
    `REVOKE CREATE ON DATABASE ${database} FROM ${user}; GRANT CREATE ON SCHEMA public TO ${user}`,
  );
  await migrate(limited.href);
  expect((await diffAgainstSchema(url)).match(/^[^-\n].*/gm)).toEqual([
    expect.stringContaining('CREATE INDEX "environments_name_idx"'),
  ]);
});

test('a database migrated by a newer release is refused', async () => {
  const url = await createTestDatabase();
  await query(
    url,
    "INSERT INTO _prisma_migrations (id, checksum, migration_name, finished_at) VALUES ('1', '', '29990101_later', now())",
  );
  await expect(migrate(url)).rejects.toMatchObject(refusal('database_too_new'));
});

test('a database that is not UTF-8 is refused', async () => {
  const url = await createDatabase("ENCODING 'SQL_ASCII' LOCALE_PROVIDER libc LOCALE 'C' TEMPLATE template0");
  await expect(migrate(url)).rejects.toMatchObject(refusal('database_not_utf8'));
});

test('a wrong password is refused without being repeated', async () => {
  const url = new URL(await createDatabase());
  url.password = 'not-the-password';
  const error = await migrate(url.href).catch((thrown) => thrown);
  expect(error).toMatchObject(refusal('database_unreachable'));
  expect(error.message).not.toContain(url.password);
});
