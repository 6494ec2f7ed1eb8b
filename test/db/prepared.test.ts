import { pino } from 'pino';
import { expect, onTestFinished, test } from 'vitest';
import { openDatabase } from '../../src/db/database.ts';
import { createTestDatabase } from '../support/database.ts';

test("a connection keeps each of our statements once, and none of Prisma's endless shapes", async () => {
  const db = openDatabase(await createTestDatabase(), pino({ level: 'silent' }));
  onTestFinished(() => db.close());
  const kept = await db.prisma.$transaction(async (tx) => {
    for (const names of [['a'], ['b', 'c']]) {
      await tx.space.createMany({ data: names.map((name) => ({ name })) });
      await tx.space.findMany({ where: { name: { in: names } } });
      await tx.$queryRaw`SELECT id FROM spaces WHERE name = ANY (${names}::text[])`;
    }
    return tx.$queryRaw`SELECT statement FROM pg_prepared_statements WHERE statement ~ 'space[s]'`;
  });
  expect(kept).toEqual([{ statement: 'SELECT id FROM spaces WHERE name = ANY ($1::text[])' }]);
});
