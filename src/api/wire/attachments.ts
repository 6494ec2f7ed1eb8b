import { z } from 'zod';
import type { InputDefinition } from '../../blueprint/model.ts';
import { WORKFLOW_EVENTS, WORKFLOW_SCOPES } from '../../blueprint/workflow.ts';
import type { EnabledWorkflow } from '../../catalog/enabled-workflows.ts';
import { declaredCrons } from '../../environments/planning/attachments.ts';
import { asText } from '../../json-text.ts';
import { MASK } from '../../masking/masker.ts';
import type { AttachmentView } from '../../workflows/triggers/attachments.ts';
import type { Occurrence } from '../../workflows/triggers/history.ts';
import { inputSchema, presentInput } from './blueprints.ts';
import { time } from './fields.ts';
import { declaredReferences, presentDeclaredReferences } from './forms.ts';
import { presentProblem, problemSchema } from './problems.ts';

export const OCCURRENCE_STATUS = {
  waiting: 'Waiting',
  in_progress: 'In Progress',
  succeeded: 'Success',
  failed: 'Failed',
  skipped: 'Skipped',
  not_started: 'Not Started',
} as const satisfies Record<Occurrence['status'], string>;

const occurrenceSchema = z
  .object({
    trigger: z.string().describe("`manual`, `cron`, or an event's name."),
    status: z.enum(Object.values(OCCURRENCE_STATUS)),
    start_time: time,
    end_time: time.nullable(),
    run_id: z.string().nullable().describe('A run is read as an environment.'),
    grain_path: z.string().nullable(),
    resource_id: z.string().nullable(),
    reason: problemSchema.nullable().describe('Why it was skipped, or could not start.'),
  })
  .meta({ id: 'WorkflowOccurrence' });

export const attachmentSchema = z
  .object({
    blueprint_name: z.string(),
    blueprint_store: z.string(),
    display_name: z.string(),
    description: z.string().nullable(),
    scope: z.enum(WORKFLOW_SCOPES),
    resource_types: z.array(z.string()),
    manual: z.boolean().describe('It may be run by hand.'),
    events: z.array(z.enum(WORKFLOW_EVENTS)),
    cron_expression: z.array(z.string()).describe('The crons that apply to this environment.'),
    fixed_crons: z.array(z.string()).describe('Those of them that cannot be overridden.'),
    default_crons: z.array(z.string()).describe("The workflow's own overridable crons."),
    overridden_crons: z.array(z.string()).describe('What this environment has in their place, if anything.'),
    enabled: z.boolean().describe('False when the overridable crons are switched off.'),
    next_occurrence: time.nullable(),
    runs_as: z.string().describe('Who enabled the workflow.'),
    inputs: z.array(
      inputSchema.extend({
        value: z.string().nullable().describe('The stored value, masked if it is sensitive.'),
      }),
    ),
    env_references: declaredReferences,
    env_references_values: z.record(z.string(), z.string()),
    errors: z.array(problemSchema).describe('Why its triggers cannot start it.'),
    occurrences: z.array(occurrenceSchema).describe('The last ten, newest first.'),
  })
  .meta({ id: 'AttachedWorkflow' });

export const launchWorkflowSchema = z
  .object({
    workflow_name: z.string(),
    repository_name: z.string(),
    display_name: z.string(),
    events: z.array(z.enum(WORKFLOW_EVENTS)),
    scheduler: z.object({
      cron_expressions: z.array(z.string()),
      fixed_crons: z.array(z.string()).describe('Those of them that cannot be overridden.'),
      overridable: z.boolean(),
    }),
    inputs: z.array(inputSchema.extend({ overridable: z.boolean() })),
    env_references: declaredReferences,
  })
  .meta({ id: 'LaunchWorkflow' });

export function presentAttachment(view: AttachmentView): z.infer<typeof attachmentSchema> {
  const { workflow, settings } = view;
  const { definition } = workflow;
  const { fixed, overridable } = declaredCrons(definition);
  return {
    blueprint_name: workflow.name,
    blueprint_store: workflow.repository,
    display_name: displayName(workflow),
    description: workflow.outline.description ?? null,
    scope: definition.scope,
    resource_types: definition.resourceTypes,
    manual: definition.triggers.some(({ type }) => type === 'manual'),
    events: eventsOf(workflow),
    cron_expression: view.crons,
    fixed_crons: fixed,
    default_crons: overridable,
    overridden_crons: overridable.length > 0 ? settings.crons : [],
    enabled: settings.isEnabled || overridable.length === 0,
    next_occurrence: view.nextAt?.toISOString() ?? null,
    runs_as: workflow.enabledBy,
    inputs: view.inputs.map((input) => {
      const stored = Object.hasOwn(settings.inputs, input.name) ? settings.inputs[input.name] : undefined;
      const value = stored && (stored.sensitive || input.sensitive ? MASK : asText(stored.data));
      return { ...presentInput(input), value: value ?? null };
    }),
    env_references: presentDeclaredReferences(workflow.outline.references),
    env_references_values: settings.references,
    errors: view.problems.map(presentProblem),
    occurrences: view.recent.map(presentOccurrence),
  };
}

function presentOccurrence(occurrence: Occurrence): z.infer<typeof occurrenceSchema> {
  return {
    trigger: occurrence.cause,
    status: OCCURRENCE_STATUS[occurrence.status],
    start_time: occurrence.at.toISOString(),
    end_time: occurrence.endedAt?.toISOString() ?? null,
    run_id: occurrence.runId,
    grain_path: occurrence.grainPath,
    resource_id: occurrence.resourceId,
    reason: occurrence.problem && presentProblem(occurrence.problem),
  };
}

export function presentLaunchWorkflow({
  workflow,
  inputs,
}: {
  workflow: EnabledWorkflow;
  inputs: InputDefinition[];
}): z.infer<typeof launchWorkflowSchema> {
  const { fixed, overridable } = declaredCrons(workflow.definition);
  return {
    workflow_name: workflow.name,
    repository_name: workflow.repository,
    display_name: displayName(workflow),
    events: eventsOf(workflow),
    scheduler: {
      cron_expressions: [...fixed, ...overridable],
      fixed_crons: fixed,
      overridable: overridable.length > 0,
    },
    inputs: inputs.map((input) => ({ ...presentInput(input), overridable: true })),
    env_references: presentDeclaredReferences(workflow.outline.references),
  };
}

export function displayName({ outline, name }: EnabledWorkflow): string {
  return outline.displayName ?? name;
}

function eventsOf({ definition }: EnabledWorkflow): z.infer<typeof attachmentSchema>['events'] {
  return [
    ...new Set(definition.triggers.flatMap((trigger) => (trigger.type === 'event' ? trigger.events : []))),
  ];
}
