// The replies that Torque's clients decode. A key is required unless it is optional here, and none changes its type.
import { z } from 'zod';

const { string, boolean, int, object, array } = z;
const maybe = string().nullable();
const time = z.iso.datetime();
const strings = array(string());
const errors = array(object({ message: string() }));
const pair = object({ name: string(), value: string() });
const output = pair.extend({ kind: maybe, quick: boolean() });

const input = object({
  name: string(),
  type: string(),
  default_value: maybe,
  has_default_value: boolean(),
  sensitive: boolean(),
  description: maybe,
  allowed_values: strings,
});

const execution = object({ start: time.optional(), duration: z.iso.duration().optional() });
const activity = object({ id: string(), name: string(), status: string(), log: string(), execution, errors });
const grain = object({
  id: string(),
  name: string(),
  path: string(),
  kind: string(),
  depends_on: strings,
  inputs: array(pair.extend({ sensitive: boolean() })),
  sources: array(object({ store: maybe, path: string(), branch: maybe, commit: maybe })),
  state: object({
    current_state: string(),
    stages: array(object({ name: string(), execution, errors, activities: array(activity) })),
  }),
  get grains() {
    return array(grain).optional();
  },
});

const withGrains = (grains: z.ZodType) =>
  object({
    owner: object({
      email: string(),
      first_name: maybe,
      last_name: maybe,
      join_date: time.nullable(),
      display_first_name: maybe,
      display_last_name: maybe,
    }),
    initiator: object({ email: string() }),
    collaborators_info: object({
      collaborators: array(object({ email: string() })),
      all_space_members: boolean(),
    }),
    cost: z.null(),
    details: object({
      id: string(),
      computed_status: string(),
      definition: object({
        metadata: object({
          name: string(),
          space_name: string(),
          automation: boolean(),
          blueprint: string(),
          blueprint_name: string(),
          blueprint_commit: maybe,
          repository_name: maybe,
          blueprint_inputs: array(input),
        }),
        inputs: array(pair),
        tags: array(pair),
        labels: array(object({ key: string(), value: string() })),
      }),
      state: object({
        current_state: z.enum(['active', 'inactive']),
        errors,
        outputs: array(output),
        execution: object({
          start_time: time,
          end_time: time.nullable(),
          retention: object({ kind: string(), time: time.nullable() }),
        }),
        drift: object({
          deployment: object({ detected: boolean() }),
          asset: object({ detected: boolean(), deployed_commit_sha: maybe, latest_commit_sha: maybe }),
        }),
        grains,
      }),
    }),
  });

export const environment = withGrains(array(grain));
export const listItem = withGrains(z.never().optional()).extend({ id: string() });

export const feedItem = object({
  sandbox_id: string(),
  start_time: time,
  actor: string(),
  feed_type: string(),
  grain_path: maybe,
  details: string(),
});

const policies = object({
  max_duration: maybe,
  default_duration: maybe,
  default_extend: maybe,
  max_active_environments: z.int32().optional(),
  always_on: boolean(),
});

const described = {
  name: string(),
  url: string(),
  enabled: boolean(),
  description: maybe,
  repository_name: string(),
};

export const blueprint = object({
  ...described,
  blueprint_name: string(),
  display_name: string(),
  repository_branch: string(),
  commit: string(),
  last_modified: time,
  errors,
  grains: array(object({ name: string(), kind: string() })),
  inputs: array(
    object({ name: string(), default_value: maybe, description: maybe, possible_values: strings }),
  ),
  policies,
  num_of_active_environments: z.int32(),
});

export const catalogItem = object({
  details: object({ ...described, inputs: array(input), outputs: array(output) }),
  tags: array(object({})),
  policies,
});

export const agent = object({
  name: string(),
  type: string(),
  status: string(),
  last_keep_alive: time,
  errors,
});
export const token = object({ access_token: string(), token_type: z.literal('Bearer'), expires_in: int() });
export const listedToken = object({ id: string(), user: string(), title: string(), created_at: time });
