import { z } from 'zod';
import { RunPhase, RunStatus } from '../../db/generated/enums.ts';
import { shownPath } from '../../environments/model/graph.ts';
import type { RunView, WaitingRun } from '../../environments/views/runs.ts';
import { TASK_STATUSES, type TaskResult } from '../../protocol/messages.ts';
import { time } from './fields.ts';
import { presentProblem, problemSchema } from './problems.ts';

export const runSchema = z
  .object({
    id: z.string(),
    operation_id: z.string(),
    grain: z.string(),
    phase: z.enum(RunPhase),
    attempt: z.number().int(),
    status: z.enum(RunStatus),
    agent: z.string().nullable().describe('Null when the grain could not be rendered.'),
    commit: z.string().nullable(),
    queued_at: time,
    started_at: time.optional(),
    finished_at: time.optional(),
    exit_code: z.number().int().optional(),
    error: problemSchema.nullable(),
    waiting: problemSchema.optional().describe('Why a queued run has not started.'),
    warnings: z.array(problemSchema),
  })
  .meta({ id: 'Run' });

export function presentRun(run: RunView): z.infer<typeof runSchema> {
  return {
    id: run.id,
    operation_id: run.operationId,
    grain: shownPath(run.grainPath),
    phase: run.phase,
    attempt: run.attempt,
    status: run.status,
    agent: run.agent || null,
    commit: run.commit,
    queued_at: run.queuedAt.toISOString(),
    started_at: run.startedAt?.toISOString(),
    finished_at: run.finishedAt?.toISOString(),
    exit_code: run.exitCode ?? undefined,
    error: run.error ? presentProblem(run.error) : null,
    waiting: run.waiting && presentProblem(run.waiting),
    warnings: run.warnings.map(presentProblem),
  };
}

export const waitingRunSchema = runSchema
  .extend({ space_name: z.string(), environment_id: z.string(), environment_name: z.string() })
  .meta({ id: 'WaitingRun' });

export function presentWaitingRun({ environment, ...run }: WaitingRun): z.infer<typeof waitingRunSchema> {
  return {
    ...presentRun(run),
    space_name: environment.space.name,
    environment_id: environment.id,
    environment_name: environment.name,
  };
}

export const taskSchema = z
  .object({
    play: z.string(),
    task: z.string(),
    action: z.string(),
    host: z.string(),
    status: z.enum(TASK_STATUSES),
    changed: z.boolean(),
    duration_ms: z.number(),
    ran_on: z.enum(['control_node', 'managed_node', 'unknown']),
    connection: z.string().nullable(),
    delegated_to: z.string().nullable(),
    interpreter: z.string().nullable(),
  })
  .meta({ id: 'Task', description: 'One task on one host.' });

export function presentTask({
  durationMs,
  ranOn,
  delegatedTo,
  ...task
}: TaskResult): z.infer<typeof taskSchema> {
  return { ...task, duration_ms: durationMs, ran_on: ranOn, delegated_to: delegatedTo };
}
