import { expect, onTestFinished, test } from 'vitest';
import { openPool } from '../../src/db/connection.ts';
import { createTestDatabase } from '../support/database.ts';

/** As graphile-worker's listener does, which releases whatever came of its request. */
function borrow(pool: ReturnType<typeof openPool>) {
  return new Promise<{ error?: Error; release: () => void }>((resolve) => {
    pool.connect((error, _client, release) => resolve({ error, release }));
  });
}

test('a connection that is released twice goes back to the pool once', async () => {
  const pool = openPool(await createTestDatabase(), { max: 1 });
  onTestFinished(() => pool.end());
  const { release } = await borrow(pool);
  expect(pool.idleCount).toBe(0);
  release();
  release();
  expect(pool.idleCount).toBe(1);
});

test('a borrower that was refused may still release', async () => {
  const pool = openPool(await createTestDatabase(), { max: 1 });
  await pool.end();
  const { error, release } = await borrow(pool);
  expect(error?.message).toContain('after calling end');
  expect(release).not.toThrow();
});
