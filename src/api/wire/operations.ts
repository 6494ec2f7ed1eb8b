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
    revision: z
      .number()
      .int()
      .nullable()
      .describe('The revision that it deploys, previews or acts on. Null until it starts.'),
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

const outputs = z.record(z.string(), z.unknown()).describe("An action's. Sensitive values are masked.");

const stepSchema = z
  .object({
    path: z.string(),
    action: z.enum(StepEffect),
    note: z.string().nullable(),
    changes: z
      .array(
        z.object({
          target: z.string().describe("A host or a resource's address. Empty for a shell command."),
          summary: z.string().describe('The task, what is done to the resource, or the command.'),
          diff: z
            .string()
            .nullable()
            .describe("Of a preview, for the environment's owner and the space's admins."),
        }),
      )
      .describe('What it changed, or what a preview or a drift check found.'),
    outputs: outputs.optional(),
  })
  .meta({ id: 'OperationGrain' });

export const operationDetailSchema = operationSchema
  .extend({
    grains: z.array(stepSchema),
    outputs: outputs.optional().describe('Those of all its grains together.'),
  })
  .meta({ id: 'OperationDetail' });

export function presentOperation(operation: OperationView): z.infer<typeof operationSchema> {
  const { id, kind, status, actor, trigger, commit, inputs, options, comment } = operation;
  return {
    ...{ id, kind, status, actor, trigger, commit, inputs, options, comment },
    revision: operation.revisionAfter,
    requested_at: operation.requestedAt.toISOString(),
    started_at: operation.startedAt?.toISOString() ?? null,
    finished_at: operation.finishedAt?.toISOString() ?? null,
    errors: operation.errors.map(presentProblem),
  };
}

export function presentOperationDetail(
  operation: OperationView & { steps: StepView[] },
): z.infer<typeof operationDetailSchema> {
  const { kind, steps } = operation;
  return {
    ...presentOperation(operation),
    grains: steps.map(({ path, effect, note, changes, outputs }) => ({
      ...{ path, action: effect, note: note ?? null, outputs },
      changes: changes.map(({ target, summary, diff = null }) => ({ target, summary, diff })),
    })),
    outputs:
      kind === 'action'
        ? Object.fromEntries(steps.flatMap((step) => Object.entries(step.outputs ?? {})))
        : undefined,
  };
}
