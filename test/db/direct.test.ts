import { pino } from 'pino';
import { expect, onTestFinished, test } from 'vitest';
import { openDatabase } from '../../src/db/database.ts';
import type { RawQueries } from '../../src/db/direct.ts';
import { isDatabaseUnavailable } from '../../src/db/errors.ts';
import { createTestDatabase } from '../support/database.ts';

async function open() {
  const db = openDatabase(await createTestDatabase(), pino({ level: 'silent' }));
  onTestFinished(() => db.close());
  return db;
}

test('values come back as they went in, with Prisma and without', async () => {
  const { prisma, direct } = await open();
  const text = `'; "{a,b}" \\ $1 é`;
  const list = [text, '', 'NULL'];
  const ask = (queries: RawQueries) => queries.$queryRaw`
    SELECT ${text}::text AS text, ${list}::text[] AS list, ${7}::int AS number, ${true}::boolean AS flag,
      ${null}::text AS nothing, ${JSON.stringify({ list })}::json AS json`;
  const rows = [{ text, list, number: 7, flag: true, nothing: null, json: { list } }];
  expect(await Promise.all([ask(prisma), ask(direct)])).toEqual([rows, rows]);
});

test('a transaction that throws, or loses its connection, leaves nothing, and the next one works', async () => {
  const { prisma, direct } = await open();
  const add = (name: string, then: (tx: RawQueries) => Promise<unknown>) =>
    direct.$transaction(async (tx) => {
      await tx.$executeRaw`INSERT INTO spaces (name) VALUES (${name})`;
      await then(tx);
    });
  await expect(add('thrown', () => Promise.reject(new Error('on purpose')))).rejects.toThrow('on purpose');
  await expect(
    add('cut', (tx) => tx.$executeRaw`SELECT pg_terminate_backend(pg_backend_pid())`),
  ).rejects.toSatisfy(isDatabaseUnavailable);
  await add('kept', () => Promise.resolve());
  expect(await prisma.space.findMany({ select: { name: true } })).toEqual([{ name: 'kept' }]);
});
