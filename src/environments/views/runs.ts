import { type Problem, Refusal } from '../../problem.ts';
import type { DatabaseContext } from '../context.ts';
import { RUN_COLUMNS, type RunRow } from '../store/detail.ts';
import { explainWaits } from './waits.ts';

export interface RunView extends Omit<RunRow, 'error' | 'warnings'> {
  error?: Problem;
  /** Why a queued run has not started. */
  waiting?: Problem;
  warnings: Problem[];
}

/** Oldest first. */
export async function listRuns(
  { db }: DatabaseContext,
  environmentId: string,
  operationId?: string,
): Promise<RunView[]> {
  const rows = await db.prisma.run.findMany({
    where: { environmentId, operationId },
    select: RUN_COLUMNS,
    orderBy: { serial: 'asc' },
  });
  const waits = await explainWaits(db.prisma, rows);
  return rows.map((row) => viewRun(row, waits.get(row.id)));
}

export async function requireRun({ db }: DatabaseContext, id: string, environmentId: string): Promise<void> {
  if ((await db.prisma.run.count({ where: { id, environmentId } })) > 0) return;
  throw new Refusal('not_found', {
    code: 'run_not_found',
    message: `There is no run "${id}" in the environment ${environmentId}.`,
    hint: "The environment's /runs lists them.",
  });
}

/** The id of a run's environment, or "" when there is no such run. */
export async function environmentOfRun({ db }: DatabaseContext, id: string): Promise<string> {
  return (
    (await db.prisma.run.findUnique({ where: { id }, select: { environmentId: true } }))?.environmentId ?? ''
  );
}

export function viewRun(row: RunRow, waiting?: Problem): RunView {
  return {
    ...row,
    waiting,
    error: row.error === null ? undefined : (JSON.parse(row.error) as Problem),
    warnings: JSON.parse(row.warnings) as Problem[],
  };
}
