import { z } from 'zod';
import type { RunStatus } from '../../db/generated/client.ts';
import { grainId, nameIn } from '../../environments/model/graph.ts';
import type { Drift } from '../../environments/model/operations.ts';
import type { GrainView } from '../../environments/views/grains.ts';
import type { RunView } from '../../environments/views/runs.ts';
import { grainDriftSchema, presentDrift, presentGrainDrift } from './drift.ts';
import { time } from './fields.ts';
import { presentProblem, problemSchema } from './problems.ts';

export const GRAIN_STATE = {
  pending: 'Pending',
  blocked: 'Blocked',
  awaiting: 'Awaiting',
  skipped: 'Skipped',
  deploying: 'Deploying',
  deployed: 'Deployed',
  failed: 'Failed',
  cancelled: 'Cancelled',
  destroying: 'Terminating',
  destroyed: 'Terminated',
  destroy_failed: 'Terminating Failed',
  dropped: 'Not Deployed',
} as const satisfies Record<GrainView['status'], string>;

const ACTIVITY_STATUS = {
  queued: 'Pending',
  running: 'Running',
  succeeded: 'Done',
  failed: 'Error',
  timed_out: 'Error',
  interrupted: 'Error',
  cancelled: 'Cancelled',
} as const satisfies Record<RunStatus, string>;

/** Previews, drift checks and actions are no stages of a grain. Their operations list their runs. */
const STAGES = ['Plan', 'Deploy', 'Destroy'] as const;

const execution = z
  .object({ start: time.optional(), duration: z.string().optional().describe('ISO 8601.') })
  .meta({ id: 'Execution' });

const stage = z
  .object({
    name: z.enum(STAGES),
    execution,
    errors: z.array(problemSchema),
    activities: z.array(
      z.object({
        id: z.string().describe("The run's id."),
        name: z.string(),
        status: z.enum([...new Set(Object.values(ACTIVITY_STATUS))]),
        log: z.string().describe('The path to GET for its log.'),
        execution,
        errors: z.array(problemSchema),
      }),
    ),
  })
  .meta({ id: 'Stage', description: 'The latest run of one phase.' });

export const shownValue = z
  .object({ name: z.string(), value: z.string(), sensitive: z.boolean() })
  .meta({ id: 'Value' });

export const pinnedSource = z
  .object({
    store: z.string().nullable(),
    path: z.string(),
    branch: z.string().nullable(),
    commit: z.string().nullable(),
  })
  .meta({ id: 'Source' });

const trackedSource = pinnedSource
  .extend({ latest_commit: z.string().nullable().describe('The newest that has been seen on its branch.') })
  .meta({ id: 'TrackedSource' });

export const grainSchema = z
  .object({
    id: z.string(),
    name: z.string(),
    path: z.string(),
    kind: z.string(),
    depends_on: z.array(z.string()),
    inputs: z.array(shownValue),
    sources: z.array(trackedSource),
    state: z.object({
      current_state: z.enum(Object.values(GRAIN_STATE)),
      stages: z.array(stage),
      drift: z.object({ deployment: grainDriftSchema }),
    }),
    waiting: problemSchema.optional().describe('Why its queued run has not started.'),
    get grains() {
      return z.array(grainSchema).optional().describe('Those of a nested blueprint.');
    },
  })
  .meta({ id: 'Grain' });

export function presentGrain(environmentId: string, grain: GrainView): z.infer<typeof grainSchema> {
  const waiting = grain.runs.find((run) => run.waiting)?.waiting;
  return {
    id: grainId(environmentId, grain.position),
    name: nameIn(grain.path),
    path: grain.path,
    kind: grain.kind,
    grains: grain.grains?.map((nested) => presentGrain(environmentId, nested)),
    depends_on: grain.dependsOn,
    inputs: grain.inputs,
    waiting: waiting && presentProblem(waiting),
    sources: grain.sources.map(({ latest, ...source }) => ({ ...source, latest_commit: latest })),
    state: {
      current_state: GRAIN_STATE[grain.status],
      stages: STAGES.flatMap((name) => {
        const run = grain.runs.findLast(({ phase }) => phase === name.toLowerCase());
        return run ? presentStage(name, run) : [];
      }),
      drift: { deployment: grain.drift ? presentGrainDrift(grain.drift) : presentDrift(driftsWithin(grain)) },
    },
  };
}

function driftsWithin({ drift, grains = [] }: GrainView): Drift[] {
  return drift ? [drift] : grains.flatMap(driftsWithin);
}

function presentStage(name: (typeof STAGES)[number], run: RunView): z.infer<typeof stage> {
  const activity = presentActivity(run);
  const errors = run.error ? [presentProblem(run.error)] : [];
  return { name, errors, execution: activity.execution, activities: [{ ...activity, name, errors }] };
}

export function presentActivity({
  id,
  status,
  startedAt,
  finishedAt,
}: Pick<RunView, 'id' | 'status' | 'startedAt' | 'finishedAt'>): Omit<
  z.infer<typeof stage>['activities'][number],
  'name' | 'errors'
> {
  const seconds = startedAt && finishedAt ? (finishedAt.getTime() - startedAt.getTime()) / 1000 : undefined;
  return {
    id,
    status: ACTIVITY_STATUS[status],
    log: `/api/environment/logs/${id}`,
    execution: {
      start: startedAt?.toISOString(),
      duration: seconds === undefined ? undefined : `PT${String(seconds)}S`,
    },
  };
}
