import type { FastifyRequest } from 'fastify';
import { z } from 'zod';
import { may } from '../../access/people/permissions.ts';
import { urlOf } from '../../catalog/environment-files.ts';
import type { EnvironmentStatus } from '../../db/generated/client.ts';
import { accepts } from '../../environments/status.ts';
import { versionOfCollaborators } from '../../environments/store/relationships.ts';
import type { EnvironmentDetail } from '../../environments/views/detail.ts';
import type { EnvironmentView } from '../../environments/views/environment.ts';
import { fileLabel } from '../../environments/views/list.ts';
import { asText } from '../../json-text.ts';
import { inputSchema, outputSchema, presentInput } from './blueprints.ts';
import { driftSchema, presentDrift } from './drift.ts';
import { time, version } from './fields.ts';
import { grainSchema, presentGrain, shownValue } from './grains.ts';
import { presentProblem, problemSchema } from './problems.ts';
import { environmentTagSchema, presentEnvironmentTag } from './tags.ts';
import { presentRunFields, runFields } from './workflow-runs.ts';

export const COMPUTED_STATUS = {
  launching: 'Launching',
  active: 'Active',
  active_with_error: 'Active With Error',
  updating: 'Updating',
  cancelling: 'Terminating',
  terminating: 'Terminating',
  terminating_failed: 'Terminating Failed',
  ended: 'Ended',
  force_ended: 'Force Ended',
  in_progress: 'In Progress',
  succeeded: 'Success',
  failed: 'Failed',
} as const satisfies Record<EnvironmentStatus, string>;

export const computedStatus = z.enum([...new Set(Object.values(COMPUTED_STATUS)), 'Awaiting']);

const maybe = z.string().nullable();

const definition = z
  .object({
    metadata: z.object({
      name: z.string(),
      description: maybe,
      space_name: z.string(),
      automation: z.boolean(),
      blueprint: z.string(),
      blueprint_name: z.string(),
      blueprint_commit: maybe,
      repository_name: maybe,
      blueprint_inputs: z.array(inputSchema),
    }),
    inputs: z.array(shownValue),
    tags: z.array(environmentTagSchema),
    labels: z.array(z.object({ key: z.string(), value: z.string(), system_label: z.boolean().optional() })),
    env_references: z.array(
      z.object({
        reference_name: z.string(),
        reference_value: z.string().describe('The id of the environment that it uses.'),
        reference_display_value: z.string().describe("That environment's name when it was chosen."),
        space_name: z.string(),
        changed_outputs: z.array(z.string()).describe('Those that an update would take anew.'),
      }),
    ),
  })
  .meta({ id: 'EnvironmentDefinition' });

const state = z.object({
  current_state: z.enum(['active', 'inactive']),
  errors: z.array(problemSchema),
  warnings: z.array(problemSchema),
  outputs: z.array(outputSchema.extend({ sensitive: z.boolean() })),
  execution: z.object({
    start_time: time,
    end_time: time.nullable(),
    retention: z.object({ kind: z.enum(['indefinite', 'time']), time: time.nullable() }),
  }),
  drift: z.object({
    deployment: driftSchema,
    asset: z.object({
      detected: z
        .boolean()
        .describe('There is a newer commit, or an environment that it uses has new outputs.'),
      deployed_commit_sha: maybe,
      latest_commit_sha: maybe,
    }),
  }),
});

const details = z.object({
  id: z.string(),
  computed_status: computedStatus,
  definition,
  state,
});

const owner = z
  .object({
    email: z.string(),
    first_name: maybe,
    last_name: maybe,
    join_date: time.describe("For an owner who is no user, the environment's start."),
    display_first_name: maybe,
    display_last_name: maybe,
  })
  .meta({ id: 'Owner' });

export const listItemSchema = z
  .object({
    id: z.string(),
    owner,
    initiator: z.object({ email: z.string() }),
    collaborators_info: z.object({
      collaborators: z.array(z.object({ email: z.string() })),
      read_only_emails: z.array(z.string()).optional().describe('Absent when there are none.'),
      all_space_members: z.boolean(),
      version,
    }),
    cost: z.null(),
    ...runFields.shape,
    eac: z
      .object({ url: z.string(), enabled: z.boolean() })
      .optional()
      .describe('The environment file that keeps it.'),
    termination_protection_enabled: z.boolean(),
    is_published: z.boolean(),
    has_incoming_connections: z.boolean(),
    incoming_connections_count: z.number().int().describe('How many environments use it.'),
    revision: z.number().int().describe('The one that is deployed, or is being deployed.'),
    attention: problemSchema
      .optional()
      .describe('Why it stays as it is until a person acts: its teardown has failed.'),
    details,
  })
  .meta({ id: 'EnvironmentListItem' });

export const environmentSchema = listItemSchema
  .extend({
    details: details.extend({ state: state.extend({ grains: z.array(grainSchema) }) }),
    last_event_id: z
      .string()
      .describe("Give it as `after` to follow the environment's events from this reply on."),
    extension: z.object({
      can_extend: z
        .boolean()
        .describe('It has a scheduled end that still applies, and that is before its latest.'),
      default_extend: maybe,
      max_duration: maybe,
      latest_end_time: time.nullable().describe('The limit that max_duration sets.'),
    }),
    permissions: z
      .object({
        operate: z.boolean().describe('End, extend, update and label it.'),
        force_end: z.boolean().describe('End it without a full teardown.'),
        own: z.boolean().describe('Rename, share, publish and protect it, and reveal its sensitive outputs.'),
      })
      .describe('What the caller may do.'),
  })
  .meta({ id: 'Environment' });

const TEARDOWN_FAILED = {
  code: 'teardown_failed',
  message: 'Its teardown failed, so parts of it may still exist. It does not end by itself.',
  hint: "Fix the cause and end it again. The space's developers and admins can also force the end.",
};

export function presentEnvironment(
  environment: EnvironmentDetail,
  { space, caller, place }: Pick<FastifyRequest, 'space' | 'caller' | 'place'>,
): z.infer<typeof environmentSchema> {
  const { details, ...item } = presentListItem(environment, space.name);
  const { id, status, scheduledEndAt: end } = environment;
  const { defaultExtend, maxDuration, latestEnd } = environment.extension;
  const grains = environment.grains.map((grain) => presentGrain(id, grain));
  return {
    ...item,
    details: { ...details, state: { ...details.state, grains } },
    last_event_id: environment.lastEventId,
    extension: {
      can_extend: accepts(status, 'rescheduled') && end !== null && (!latestEnd || end < latestEnd),
      ...{ default_extend: defaultExtend, max_duration: maxDuration },
      latest_end_time: latestEnd?.toISOString() ?? null,
    },
    permissions: {
      operate: may(caller, 'operator', place),
      force_end: may(caller, 'developer', place),
      own: may(caller, 'owner', place),
    },
  };
}

export function presentListItem(
  environment: EnvironmentView,
  spaceName: string,
): z.infer<typeof listItemSchema> {
  const { id, ownerEmail: email, owner: user } = environment;
  return {
    id,
    owner: {
      email,
      first_name: user?.firstName ?? null,
      last_name: user?.lastName ?? null,
      join_date: (user?.createdAt ?? environment.startedAt).toISOString(),
      display_first_name: user?.firstName ?? email,
      display_last_name: user?.lastName ?? null,
    },
    initiator: { email: environment.initiatorEmail },
    collaborators_info: {
      collaborators: environment.collaborators.map((collaborator) => ({ email: collaborator })),
      read_only_emails: environment.viewers.length > 0 ? environment.viewers : undefined,
      all_space_members: environment.allSpaceMembers,
      version: versionOfCollaborators(environment),
    },
    cost: null,
    ...presentRunFields(environment.workflowRun, environment.isWaiting),
    eac: environment.file && { url: urlOf(environment.file), enabled: environment.file.isEnabled },
    termination_protection_enabled: environment.isProtected,
    is_published: environment.isPublished,
    has_incoming_connections: environment.userCount > 0,
    incoming_connections_count: environment.userCount,
    revision: environment.revision,
    attention: environment.status === 'terminating_failed' ? presentProblem(TEARDOWN_FAILED) : undefined,
    details: {
      id,
      computed_status: environment.awaiting > 0 ? 'Awaiting' : COMPUTED_STATUS[environment.status],
      definition: presentDefinition(environment, spaceName),
      state: presentState(environment),
    },
  };
}

function presentDefinition(environment: EnvironmentView, spaceName: string): z.infer<typeof definition> {
  return {
    metadata: {
      name: environment.name,
      description: environment.description,
      space_name: spaceName,
      automation: environment.automation,
      blueprint: environment.blueprintName,
      blueprint_name: environment.blueprintName,
      blueprint_commit: environment.blueprintCommit,
      repository_name: environment.repositoryName,
      blueprint_inputs: environment.inputDefinitions.map(presentInput),
    },
    inputs: environment.inputs.map((input) => ({ ...input, value: asText(input.value) })),
    tags: environment.tags.map(presentEnvironmentTag),
    labels: [
      ...environment.labels,
      ...(environment.file
        ? [{ key: fileLabel(environment.file.isEnabled), value: '', system_label: true }]
        : []),
    ],
    env_references: environment.references.map(({ reference, id, name, spaceName, changedOutputs }) => ({
      ...{ reference_name: reference, reference_value: id, reference_display_value: name },
      ...{ space_name: spaceName, changed_outputs: changedOutputs },
    })),
  };
}

function presentState(environment: EnvironmentView): z.infer<typeof state> {
  const { endedAt, scheduledEndAt, blueprintCommit, head, references } = environment;
  return {
    current_state: endedAt ? 'inactive' : 'active',
    errors: environment.errors.map(presentProblem),
    warnings: environment.warnings.map(presentProblem),
    outputs: environment.outputs.map((output) => ({
      ...output,
      value: asText(output.value),
      kind: output.kind ?? null,
    })),
    execution: {
      start_time: environment.startedAt.toISOString(),
      end_time: endedAt?.toISOString() ?? null,
      retention: {
        kind: scheduledEndAt ? 'time' : 'indefinite',
        time: scheduledEndAt?.toISOString() ?? null,
      },
    },
    drift: {
      deployment: presentDrift(environment.drifts),
      asset: {
        detected:
          head?.commit !== head?.latest || references.some(({ changedOutputs }) => changedOutputs.length > 0),
        deployed_commit_sha: head?.commit ?? blueprintCommit,
        latest_commit_sha: head?.latest ?? null,
      },
    },
  };
}
