import { notify, type Topic } from '../../db/notifications.ts';
import type { Finished } from './decide.ts';
import type { Locked } from './lock.ts';

/** Closes the queued runs and asks the running ones to stop. Their agents report when they have. */
export async function cancelRuns({ tx, environment }: Locked): Promise<Finished[]> {
  // Agents claim without the environment's lock. A run that is claimed meanwhile escapes the first
  // statement and is caught by the second.
  const queued = await tx.$queryRaw<{ id: string; path: string }[]>`
    UPDATE runs SET status = 'cancelled', finished_at = clock_timestamp(), spec = NULL
    WHERE environment_id = ${environment.id} AND status = 'queued'
    RETURNING id, grain_path AS path`;
  const running = await tx.run.updateManyAndReturn({
    where: { environmentId: environment.id, status: 'running' },
    data: { cancelRequested: true },
    select: { id: true },
  });
  await notify(
    tx,
    ...queued.map(({ id }): Topic => `log:${id}`),
    ...running.map(({ id }): Topic => `cancel:${id}`),
  );
  return queued.map(({ path }) => ({ type: 'finished', path, result: 'cancelled', started: false }));
}
