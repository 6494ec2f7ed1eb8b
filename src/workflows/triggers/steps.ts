import type { Caller } from '../../access/people/caller.ts';
import type { Queries } from '../../db/database.ts';
import type { OperationStep, Run } from '../../db/generated/client.ts';
import { shownPath } from '../../environments/model/graph.ts';
import { runsVisibleTo } from '../../environments/store/relationships.ts';
import type { Occurrence } from './history.ts';

/** One grain of a workflow's run. */
export interface RunStep extends Pick<OperationStep, 'grainPath' | 'grainStatus'> {
  /** Oldest first. */
  attempts: Pick<Run, 'id' | 'status' | 'startedAt' | 'finishedAt' | 'error'>[];
}

/** By the run's id, for the runs that the caller may read. An approver of the bound environment may read none. */
export async function listRunSteps(
  queries: Queries,
  spaceId: number,
  occurrences: Occurrence[],
  caller: Caller,
): Promise<Map<string, RunStep[]>> {
  const environmentId = { in: occurrences.flatMap(({ runId }) => runId ?? []) };
  const runs = {
    select: { id: true, status: true, startedAt: true, finishedAt: true, error: true },
    orderBy: { serial: 'asc' },
  } as const;
  const launches = await queries.operation.findMany({
    where: { environmentId, kind: 'launch', environment: runsVisibleTo(caller, spaceId) },
    select: {
      environmentId: true,
      steps: { select: { grainPath: true, grainStatus: true, runs }, orderBy: { grainPath: 'asc' } },
    },
  });
  return new Map(
    launches.map((launch) => [
      launch.environmentId,
      launch.steps
        .filter(({ grainPath }) => grainPath === shownPath(grainPath))
        .map(({ runs: attempts, ...step }) => ({ ...step, attempts }))
        .sort((first, second) => startOf(first) - startOf(second)),
    ]),
  );
}

/** A step that has not started comes last. */
function startOf({ attempts }: RunStep): number {
  return attempts[0]?.startedAt?.getTime() ?? Number.MAX_SAFE_INTEGER;
}
