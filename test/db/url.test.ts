import { randomBytes } from 'node:crypto';
import pg from 'pg';
import { expect, test } from 'vitest';
import { Connection } from '../../src/db/connection.ts';
import { migrate } from '../../src/db/migrate.ts';
import { readDatabaseUrl } from '../../src/db/url.ts';
import { createDatabase, query } from '../support/database.ts';

test("the URL's options apply beside ours, and not in their place", async () => {
  const options = encodeURIComponent('-c work_mem=7MB -c TimeZone=Asia/Tokyo');
  const client = new Connection({
    connectionString: `${await createDatabase()}?options=${options}&schema=public`,
  });
  await client.connect();
  const { rows } = await client.query(
    "SELECT current_setting('work_mem') AS memory, current_setting('TimeZone') AS zone",
  );
  await client.end();
  expect(rows).toEqual([{ memory: '7MB', zone: 'UTC' }]);
});

test('sslmode=require checks no certificate, as in psql, and verify-full does', () => {
  const sslOf = (mode: string) => new pg.Client(readDatabaseUrl(`postgresql://db/it?sslmode=${mode}`)).ssl;
  expect([sslOf('require'), sslOf('verify-full')]).toEqual([{ rejectUnauthorized: false }, {}]);
});

test('what cannot work is refused with its cause', async () => {
  const url = await createDatabase();
  await expect(migrate(`${url}?schema=yard`)).rejects.toThrow('names the schema "yard"');
  await expect(migrate(`${url}?sslmode=prefer`)).rejects.toMatchObject({
    problems: [{ hint: expect.stringContaining('sslmode=disable') }],
  });
});

test('a user is told the grants that they lack, and their own schema takes no table', async () => {
  const [url, user] = [await createDatabase(), `user_${randomBytes(4).toString('hex')}`];
  await query(url, `CREATE USER ${user} PASSWORD 'secret'; CREATE SCHEMA AUTHORIZATION ${user}`);
  const own = Object.assign(new URL(url), { username: user, password: 'secret' }).href;
  const message = await migrate(own).then(
    () => '',
    (error: Error) => error.message,
  );
  await query(url, message.slice(message.indexOf('GRANT')));
  await migrate(own);
  expect(await query(url, "SELECT schemaname FROM pg_tables WHERE tablename = 'environments'")).toEqual([
    { schemaname: 'public' },
  ]);
});
