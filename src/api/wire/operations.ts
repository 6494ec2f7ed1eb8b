import { z } from 'zod';
import { OperationKind, OperationStatus, StepEffect, Trigger } from '../../db/generated/enums.ts';
import { type OperationView, STEP_OUTCOMES, type StepView } from '../../environments/views/operations.ts';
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
    is_current_revision: z.boolean().describe("Its revision is the environment's now."),
    can_roll_back: z
      .boolean()
      .describe(
        'Its revision was deployed in full and is no longer the current one, so an update can go back to it.',
      ),
    drift_detected: z.boolean().optional().describe('For a drift check: it has found something.'),
    actor: z.string().describe('Who asked.'),
    trigger: z
      .enum(Trigger)
      .describe('Whether that was a person who had logged in, a token, a schedule or an environment file.'),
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
    status: z
      .enum(STEP_OUTCOMES)
      .describe(
        '`skipped` when its `when` is false, a limit left it out, or a drift check could not look at it.',
      ),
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
    is_current_revision: operation.isCurrent,
    can_roll_back: operation.canRollBack,
    drift_detected: kind === 'drift_check' ? operation.hasFoundDrift : undefined,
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
    grains: steps.map(({ path, outcome, effect, note, changes, outputs }) => ({
      ...{ path, status: outcome, action: effect, note: note ?? null, outputs },
      changes: changes.map(({ target, summary, diff = null }) => ({ target, summary, diff })),
    })),
    outputs:
      kind === 'action'
        ? Object.fromEntries(steps.flatMap((step) => Object.entries(step.outputs ?? {})))
        : undefined,
  };
}
