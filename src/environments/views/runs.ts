import type { Caller } from '../../access/people/caller.ts';
import type { Queries } from '../../db/database.ts';
import type { Prisma, RunPhase } from '../../db/generated/client.ts';
import { containing, fetchPage, type Paged, type Paging, searching } from '../../db/paging.ts';
import { type Problem, Refusal } from '../../problem.ts';
import type { DatabaseContext } from '../context.ts';
import { entryOf } from '../model/graph.ts';
import { RUN_COLUMNS, type RunRow } from '../store/detail.ts';
import { visibleTo } from '../store/relationships.ts';
import { DEPLOYING } from '../store/runs.ts';
import { explainWaits } from './waits.ts';

export interface RunView extends Omit<RunRow, 'error' | 'warnings'> {
  error?: Problem;
  /** Why a queued run has not started. */
  waiting?: Problem;
  warnings: Problem[];
}

export interface WaitingRun extends RunView {
  environment: { id: string; name: string; space: { name: string } };
}

/** The search is of the grain's path. */
export interface RunFilter extends Paging {
  operationId?: string;
  grain?: string;
  phases?: RunPhase[];
  /** Only each grain's last run of each phase. Unless `phases` are given, those are the ones that deploy. */
  latest?: boolean;
  order: 'asc' | 'desc';
}

export async function listRuns(
  { db: { prisma } }: DatabaseContext,
  environmentId: string,
  { operationId, grain, latest, phases = latest ? DEPLOYING : undefined, order, ...paging }: RunFilter,
): Promise<Paged<RunView>> {
  const chosen = {
    ...{ environmentId, operationId, phase: phases && { in: phases } },
    ...(grain !== undefined && { grainPath: { in: [grain, entryOf(grain)] } }),
  };
  const last = latest
    ? await prisma.run.groupBy({ by: ['grainKey', 'phase'], where: chosen, _max: { serial: true } })
    : undefined;
  const where = {
    ...{ ...chosen, ...searching(paging.search, 'grainPath') },
    serial: last && { in: last.flatMap(({ _max }) => _max.serial ?? []) },
  };
  const { items, total } = await fetchPage(
    paging,
    (range) => prisma.run.findMany({ where, select: RUN_COLUMNS, orderBy: { serial: order }, ...range }),
    () => prisma.run.count({ where }),
  );
  const waits = await explainWaits(prisma, items);
  return { total, items: items.map((row) => viewRun(row, waits.get(row.id))) };
}

/** The queued or running runs of a space that the caller may see, or without one of all spaces. Oldest first. */
export async function listWaitingRuns(
  queries: Queries,
  caller: Caller,
  spaceId: number | undefined,
  { agent, status, search, ...paging }: Paging & { agent?: string; status: 'queued' | 'running' },
): Promise<Paged<WaitingRun>> {
  const where: Prisma.RunWhereInput = {
    ...{ status, agent },
    environment: spaceId === undefined ? undefined : { spaceId, ...visibleTo(caller, spaceId) },
    OR: search
      ? [{ grainPath: containing(search) }, { environment: { name: containing(search) } }]
      : undefined,
  };
  const select = {
    ...RUN_COLUMNS,
    environment: { select: { id: true, name: true, space: { select: { name: true } } } },
  };
  const { items, total } = await fetchPage(
    paging,
    (range) => queries.run.findMany({ where, select, orderBy: { serial: 'asc' }, ...range }),
    () => queries.run.count({ where }),
  );
  const waits = await explainWaits(queries, items);
  return {
    total,
    items: items.map(({ environment, ...row }) => ({ ...viewRun(row, waits.get(row.id)), environment })),
  };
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
