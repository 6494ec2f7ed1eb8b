import { z } from 'zod';
import type { Allowance } from '../../access/allowance.ts';
import { parseJson, stringifyJson } from '../../json-text.ts';
import type { JsonObject } from '../../json.ts';
import { missingKeys } from '../../policies/data-keys.ts';
import { type PolicyFields, type PolicyView, versionOfPolicy } from '../../policies/store.ts';
import { flag, name, pathName, text, time, version } from './fields.ts';
import { email } from './people.ts';

const MOST_DATA_LENGTH = 1_000_000;

const data = z
  .record(z.string(), z.unknown(), 'must be an object, such as {"max_minutes": 480}')
  .refine((given) => stringifyJson(given).length <= MOST_DATA_LENGTH, 'must be at most 1 MB as JSON')
  .describe("The root of the policy's `data`.");

const file = z.object({
  space_name: name.describe("The repository's space."),
  repository_name: name,
  path: text(1000).min(1, 'must not be empty').describe('Of the Rego file, from the root of the repository.'),
  commit: name.optional().describe("Without it, the newest on the repository's branch."),
});

const settings = z
  .object({
    data,
    spaces: z
      .array(name)
      .min(1, 'must name a space, or be null for all of them')
      .max(1000)
      .nullable()
      .describe('The spaces that it binds. Null is all of them, as is leaving it out of a new policy.'),
    is_enabled: flag,
    approver_users: z
      .array(email)
      .max(100)
      .describe("Who decides when it answers `Manual`. With no user and no group, the space's admins do."),
    approver_groups: z.array(name).max(100),
    forbid_self_approval: flag.describe('Whoever made a request cannot approve it.'),
  })
  .partial();

export const newRegoPolicy = z.object({ name: pathName, ...file.shape, ...settings.shape }).meta({
  id: 'NewRegoPolicy',
  examples: [
    {
      name: 'duration',
      space_name: 'default',
      repository_name: 'infra',
      path: 'policies/duration.rego',
      data: { max_minutes: 480 },
    },
  ],
});

export const regoPolicyPatch = settings
  .extend({ name: pathName.optional() })
  .meta({ id: 'RegoPolicyPatch', examples: [{ is_enabled: false }] });

export const regoPolicyUpdate = file
  .extend({ data })
  .partial()
  .meta({ id: 'RegoPolicyUpdate', examples: [{}] });

export const regoPolicySchema = z
  .object({
    name: z.string(),
    space_name: z
      .string()
      .nullable()
      .describe('Null once the repository has been disconnected. The policy still binds.'),
    repository_name: z.string(),
    path: z.string(),
    commit: z.string(),
    pinned_at: time,
    source: z.string().describe("The file's text at that commit."),
    package_name: z.string(),
    rego_version: z.enum(['v0', 'v1']),
    data: z.record(z.string(), z.unknown()),
    missing_data: z.array(z.string()).describe('The keys that the file reads and `data` lacks.'),
    spaces: z.array(z.string()).nullable().describe('The spaces that it binds. Null is all of them.'),
    is_enabled: z.boolean(),
    approver_users: z.array(z.string()),
    approver_groups: z.array(z.string()),
    forbid_self_approval: z.boolean(),
    version,
  })
  .meta({ id: 'RegoPolicy' });

export function readRegoPolicy(body: z.infer<typeof regoPolicyPatch>): PolicyFields {
  return {
    name: body.name,
    data: body.data && stringifyJson(body.data),
    spaces: body.spaces === null ? 'all' : body.spaces,
    isEnabled: body.is_enabled,
    approverUsers: body.approver_users,
    approverGroups: body.approver_groups,
    forbidsSelfApproval: body.forbid_self_approval,
  };
}

export function presentRegoPolicy(
  policy: PolicyView,
  spacesOf: (allowance: Allowance) => string[],
): z.infer<typeof regoPolicySchema> {
  return {
    name: policy.name,
    space_name: policy.repository?.space.name ?? null,
    repository_name: policy.repositoryName,
    path: policy.path,
    commit: policy.commit,
    pinned_at: policy.pinnedAt.toISOString(),
    source: policy.source,
    package_name: policy.packageName,
    rego_version: policy.isV0 ? 'v0' : 'v1',
    data: parseJson(policy.data) as JsonObject,
    missing_data: missingKeys(policy),
    spaces: policy.allSpaces ? null : spacesOf(policy),
    is_enabled: policy.isEnabled,
    approver_users: policy.approverUsers,
    approver_groups: policy.approverGroups,
    forbid_self_approval: policy.forbidsSelfApproval,
    version: versionOfPolicy(policy),
  };
}
