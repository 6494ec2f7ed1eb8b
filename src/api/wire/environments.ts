import { z } from 'zod';
import type { EnvironmentStatus } from '../../db/generated/client.ts';
import type { EnvironmentView } from '../../environments/views/environment.ts';
import { asText } from '../../json-text.ts';
import { inputSchema, outputSchema, presentInput } from './blueprints.ts';
import { driftSchema, presentDrift } from './drift.ts';
import { time } from './fields.ts';
import { grainSchema, shownValue } from './grains.ts';
import { presentProblem, problemSchema } from './problems.ts';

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
    tags: z.array(z.object({ name: z.string(), value: z.string() })),
    labels: z.array(z.object({ key: z.string(), value: z.string() })),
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
    asset: z.object({ detected: z.boolean(), deployed_commit_sha: maybe, latest_commit_sha: maybe }),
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
      all_space_members: z.boolean(),
    }),
    cost: z.null(),
    termination_protection_enabled: z.boolean(),
    details,
  })
  .meta({ id: 'EnvironmentListItem' });

export const environmentSchema = listItemSchema
  .extend({ details: details.extend({ state: state.extend({ grains: z.array(grainSchema) }) }) })
  .meta({ id: 'Environment' });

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
      all_space_members: environment.allSpaceMembers,
    },
    cost: null,
    termination_protection_enabled: environment.isProtected,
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
    tags: environment.tags,
    labels: environment.labels,
  };
}

function presentState(environment: EnvironmentView): z.infer<typeof state> {
  const { endedAt, scheduledEndAt, blueprintCommit, head } = environment;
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
        detected: head?.commit !== head?.latest,
        deployed_commit_sha: head?.commit ?? blueprintCommit,
        latest_commit_sha: head?.latest ?? null,
      },
    },
  };
}
