import type { Queries } from '../../db/database.ts';
import type { Environment } from '../../db/generated/client.ts';
import type { Problem } from '../../problem.ts';

// Restored data tells of the past. An end may have been put off since, a queued run may have been carried out,
// and the installation that the backup came from may still be running the same schedules.

export type Hold = Pick<Environment, 'id' | 'name' | 'scheduledEndAt' | 'runsHeld' | 'endHeld'> & {
  space: { name: string };
  _count: { schedules: number };
};

const HELD = {
  endedAt: null,
  OR: [{ runsHeld: true }, { endHeld: true }, { schedules: { some: { isHeld: true } } }],
};
const TO_RESUME = 'An account admin resumes all with POST /api/settings/restore/resume.';

export const RUNS_HELD: Problem = {
  code: 'held_after_restore',
  message: 'The database was restored while this was under way, so it may have been carried out since.',
  hint: `Ending the environment goes ahead. ${TO_RESUME}`,
};

export const END_HELD: Problem = {
  code: 'end_held_after_restore',
  message:
    'The database was restored, and the end may have been put off since. So it does not end by itself.',
  hint: `Extend it, set its end, or end it. ${TO_RESUME}`,
};

export const FIRED_BEFORE_RESTORE: Problem = {
  code: 'skipped_after_restore',
  message: 'The database was restored while this waited to start, so it may have run since.',
  hint: 'Run the workflow by hand if it has not.',
};

/** Holds whatever environments would do without a further request. Gives how many those are. */
export async function holdEnvironments(queries: Queries): Promise<number> {
  await queries.schedule.updateMany({ data: { isHeld: true } });
  await queries.$executeRaw`UPDATE events SET context = (context::jsonb || '{"isRestored": true}')::text WHERE pending`;
  await queries.firing.updateMany({
    where: { dueAt: { not: null } },
    data: { status: 'skipped', dueAt: null, problem: JSON.stringify(FIRED_BEFORE_RESTORE) },
  });
  const files = await queries.environmentFile.updateMany({
    where: { isEnabled: true },
    data: { isHeld: true, version: { increment: 1 } },
  });
  await queries.$executeRaw`
    UPDATE environments e SET end_held = scheduled_end_at IS NOT NULL,
      runs_held = EXISTS (SELECT FROM operations WHERE environment_id = e.id AND status IN ('queued', 'running'))
    WHERE ended_at IS NULL`;
  return files.count + (await queries.environment.count({ where: HELD }));
}

/** For data that may or may not have been restored. Gives how many it holds. */
export function holdOverdueEnds(queries: Queries): Promise<number> {
  return queries.$executeRaw`UPDATE environments SET end_held = true WHERE ended_at IS NULL AND scheduled_end_at <= now()`;
}

export function listHolds(queries: Queries): Promise<Hold[]> {
  return queries.environment.findMany({
    where: HELD,
    select: {
      id: true,
      name: true,
      scheduledEndAt: true,
      runsHeld: true,
      endHeld: true,
      space: { select: { name: true } },
      _count: { select: { schedules: { where: { isHeld: true } } } },
    },
    orderBy: { startedAt: 'asc' },
  });
}

export function listHeldFiles(
  queries: Queries,
): Promise<{ repositoryName: string; path: string; space: { name: string } }[]> {
  return queries.environmentFile.findMany({
    where: { isHeld: true },
    select: { repositoryName: true, path: true, space: { select: { name: true } } },
    orderBy: { id: 'asc' },
  });
}

/** Agents then claim their runs, and the next sweep ends those that are overdue. */
export async function resumeEnvironments(queries: Queries): Promise<void> {
  await queries.environment.updateMany({ where: HELD, data: { runsHeld: false, endHeld: false } });
  await queries.schedule.updateMany({ where: { isHeld: true }, data: { isHeld: false } });
  await queries.environmentFile.updateMany({ where: { isHeld: true }, data: { isHeld: false } });
}
