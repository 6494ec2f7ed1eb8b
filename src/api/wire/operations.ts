import { z } from 'zod';
import { OperationKind, OperationStatus, StepEffect, Trigger } from '../../db/generated/enums.ts';
import type { OperationView, StepView } from '../../environments/views/operations.ts';
import { time } from './fields.ts';
import { presentProblem, problemSchema } from './problems.ts';

const commit = z.string().nullable();

export const operationSchema = z
  .object({
    id: z.string(),
    kind: z.enum(OperationKind),
    status: z.enum([...Object.values(OperationStatus), 'awaiting']),
    revision: z.number().int().nullable().describe('The revision that it deploys. Null until it starts.'),
    actor: z.string().describe('Who asked.'),
    trigger: z.enum(Trigger).describe('Whether that was a person who had logged in, a token or a schedule.'),
    requested_at: time,
    started_at: time.nullable(),
    finished_at: time.nullable(),
    comment: z.string().nullable(),
    commit: z.object({ before: commit, after: commit }).describe("The blueprint's."),
    inputs: z
      .array(z.object({ name: z.string(), before: z.unknown(), after: z.unknown() }))
      .describe('Those that it gave or changed. Sensitive values are masked.'),
    options: z.record(z.string(), z.unknown()),
    errors: z.array(problemSchema),
  })
  .meta({ id: 'Operation' });

const stepSchema = z
  .object({
    path: z.string(),
    action: z.enum(StepEffect),
    note: z.string().nullable(),
    changes: z
      .array(z.object({ target: z.string(), summary: z.string(), diff: z.string().nullable() }))
      .describe('For an Ansible grain, the host and the name of each task that changed something.'),
  })
  .meta({ id: 'OperationGrain' });

export const operationDetailSchema = operationSchema
  .extend({ grains: z.array(stepSchema) })
  .meta({ id: 'OperationDetail' });

export function presentOperation(operation: OperationView): z.infer<typeof operationSchema> {
  const { id, kind, status, actor, trigger, commit, inputs, options } = operation;
  return {
    ...{ id, kind, status, actor, trigger, commit, inputs, options },
    revision: operation.revisionAfter,
    requested_at: operation.requestedAt.toISOString(),
    started_at: operation.startedAt?.toISOString() ?? null,
    finished_at: operation.finishedAt?.toISOString() ?? null,
    // Torque's routes, which start all of today's operations, take none.
    comment: null,
    errors: operation.errors.map(presentProblem),
  };
}

export function presentStep({ path, effect, note, changes }: StepView): z.infer<typeof stepSchema> {
  return {
    path,
    action: effect,
    note: note ?? null,
    changes: changes.map(({ host, task }) => ({ target: host, summary: task, diff: null })),
  };
}
