import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { temporaryFolder } from '../support/grain.ts';
import { openFixture } from './open-fixture.ts';

const OVERDUE = `UPDATE public.environments SET scheduled_end_at = now() - interval '1 day' WHERE name = 'active'`;

test("an overdue end in the first release's data waits for an admin, and queued runs do not", async () => {
  const { server } = await openFixture('0498cac', { concurrency: 0 }, OVERDUE);
  const held = 'SELECT name, status, runs_held FROM environments WHERE end_held OR runs_held';
  expect(await server.sql(held)).toEqual([{ name: 'active', status: 'active', runs_held: false }]);
  await server.call('POST', '/api/settings/restore/resume');
  await expect
    .poll(() => server.sql("SELECT status FROM environments WHERE name = 'active'"))
    .toEqual([{ status: 'terminating' }]);
});

test('a server that has seen a later database holds its queued runs too', async () => {
  const dataDir = await temporaryFolder();
  await writeFile(join(dataDir, 'last-check'), '1/2/3 40');
  const { server } = await openFixture('0498cac', { concurrency: 0, dataDir });
  expect(await server.sql('SELECT name FROM environments WHERE runs_held')).toContainEqual({
    name: 'queued',
  });
});
