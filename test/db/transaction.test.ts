import { pino } from 'pino';
import { expect, onTestFinished, test } from 'vitest';
import { openDatabase, type Queries, queryWithin } from '../../src/db/database.ts';
import { isDatabaseUnavailable } from '../../src/db/errors.ts';
import { Prisma } from '../../src/db/generated/client.ts';
import { createTestDatabase } from '../support/database.ts';

const INSERT = Prisma.sql`INSERT INTO marks VALUES (1)`;

async function open() {
  const db = openDatabase(await createTestDatabase(), pino({ level: 'silent' }));
  onTestFinished(() => db.close());
  await db.prisma.$executeRaw`CREATE TABLE marks (mark int)`;
  return { prisma: db.prisma, marks: (queries: Queries = db.prisma) => queries.$queryRaw`TABLE marks` };
}

async function join(tx: Queries) {
  const [{ pid }] = await tx.$queryRaw<{ pid: number }[]>`SELECT pg_backend_pid() AS pid`;
  return { pid, query: queryWithin(pid) };
}

test('a statement within a transaction is seen by it alone, and is rolled back with it', async () => {
  const { prisma, marks } = await open();
  const failing = prisma.$transaction(async (tx) => {
    await (await join(tx)).query(INSERT);
    expect(await marks(tx)).toEqual([{ mark: 1 }]);
    expect(await marks()).toEqual([]);
    throw new Error('undone');
  });
  await expect(failing).rejects.toThrow('undone');
  expect(await marks()).toEqual([]);
});

test('it is refused once the connection serves another transaction', async () => {
  const { prisma, marks } = await open();
  const first = await prisma.$transaction(join);
  await prisma.$transaction(async (tx) => {
    expect((await join(tx)).pid).toBe(first.pid);
    await expect(first.query(INSERT)).rejects.toThrow('the transaction is over');
  });
  expect(await marks()).toEqual([]);
});

test('nothing is stored by work that goes on while Prisma rolls its transaction back', async () => {
  const { prisma, marks } = await open();
  const endless = prisma.$transaction(
    async (tx) => {
      const { query } = await join(tx);
      for (;;) await query(INSERT);
    },
    { timeout: 200 },
  );
  await expect(endless).rejects.toSatisfy(isDatabaseUnavailable);
  expect(await marks()).toEqual([]);
});
