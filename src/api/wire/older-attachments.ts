import { z } from 'zod';
import type { Problem } from '../../problem.ts';
import type { AttachmentView } from '../../workflows/triggers/attachments.ts';
import type { Occurrence } from '../../workflows/triggers/history.ts';
import type { RunStep } from '../../workflows/triggers/steps.ts';
import { displayName, OCCURRENCE_STATUS } from './attachments.ts';
import { time } from './fields.ts';
import { GRAIN_STATE, presentActivity } from './grains.ts';

const actionSchema = z
  .object({
    action_id: z.string(),
    status: z.string(),
    log: z.string().describe('The path to GET for its log.'),
    start: time.optional(),
    duration: z.string().optional().describe('ISO 8601.'),
    grain_path: z.string().nullable().describe('That of the bound resource, for the scope `env_resource`.'),
    resource_identifier: z.string().nullable(),
    error_response: z.string().nullable(),
  })
  .meta({ id: 'WorkflowAction', description: "One attempt at one of a workflow's grains." });

const stepSchema = z
  .object({
    name: z.string().describe("The grain's path."),
    state: z.string(),
    status: z.string(),
    executed: z.boolean(),
    actions: z.array(actionSchema),
  })
  .meta({ id: 'WorkflowStep' });

export const olderAttachmentSchema = z
  .object({
    name: z.string(),
    display_name: z.string(),
    next_occurrence: time.nullable(),
    occurrences: z.array(
      z.object({
        state: z.string(),
        status: z.string(),
        create_date: time,
        end_date: time.nullable(),
        is_manual: z.boolean(),
        is_delayed: z.boolean(),
        reason: z.string().nullable(),
        steps: z.array(stepSchema).describe('One for each grain. None if you may not read the run.'),
        actions: z.array(actionSchema).describe('Those of all its steps.'),
      }),
    ),
  })
  .meta({ id: 'EnvironmentWorkflow' });

export function presentOlderAttachment(
  { workflow, nextAt, recent }: AttachmentView,
  stepsByRun: Map<string, RunStep[]>,
): z.infer<typeof olderAttachmentSchema> {
  return {
    name: workflow.name,
    display_name: displayName(workflow),
    next_occurrence: nextAt?.toISOString() ?? null,
    occurrences: recent.map((occurrence) => {
      const { status, at, endedAt, cause, problem, runId } = occurrence;
      const steps = (stepsByRun.get(runId ?? '') ?? []).map((step) => presentStep(step, occurrence));
      return {
        state: OCCURRENCE_STATUS[status],
        status: OCCURRENCE_STATUS[status],
        create_date: at.toISOString(),
        end_date: endedAt?.toISOString() ?? null,
        is_manual: cause === 'manual',
        is_delayed: status === 'waiting',
        reason: problem?.message ?? null,
        steps,
        actions: steps.flatMap(({ actions }) => actions),
      };
    }),
  };
}

function presentStep(step: RunStep, { grainPath, resourceId }: Occurrence): z.infer<typeof stepSchema> {
  return {
    name: step.grainPath,
    state: GRAIN_STATE[step.grainStatus],
    status: GRAIN_STATE[step.grainStatus],
    executed: step.attempts.some(({ startedAt }) => startedAt !== null),
    actions: step.attempts.map((attempt) => {
      const { id, status, log, execution } = presentActivity(attempt);
      return {
        ...{ action_id: id, status, log, ...execution },
        grain_path: grainPath,
        resource_identifier: resourceId,
        error_response: attempt.error === null ? null : (JSON.parse(attempt.error) as Problem).message,
      };
    }),
  };
}
