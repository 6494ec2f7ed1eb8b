import { z } from 'zod';
import type { BlueprintChoice } from '../../environments/check.ts';
import type { LaunchRequest } from '../../environments/launch/request.ts';
import type { JsonObject } from '../../json.ts';
import { Refusal } from '../../problem.ts';
import { base64, flag, givenTime, name, text } from './fields.ts';

const MOST = 200;

export const sourceSchema = z
  .object({
    repository_name: name.optional(),
    branch: name.optional(),
    commit: name.optional(),
    blueprint_name: name.optional(),
  })
  .meta({
    id: 'BlueprintSource',
    description:
      'Without a repository, the space is searched. Without a branch or commit, the last sync counts.',
  });

export const launchBody = z
  .object({
    blueprint_name: name.optional(),
    environment_name: name.optional().describe('Generated when left out.'),
    sandbox_name: name.optional().meta({ deprecated: true }),
    description: text(10_000).optional(),
    inputs: z
      .record(z.string(), z.unknown(), 'must be an object, such as {"size": "small"}')
      .optional()
      .describe('A list or dict may be given as JSON text.'),
    duration: z
      .string('must be ISO 8601 text, such as "PT2H"')
      .max(100)
      .optional()
      .describe('ISO 8601. With neither this nor scheduled_end_time it has no end.'),
    scheduled_end_time: givenTime.optional(),
    owner_email: name.optional(),
    automation: flag.optional(),
    tags: z.record(name, z.union([text(1000), z.number(), z.boolean()])).optional(),
    labels: z
      .array(z.object({ key: name, value: text(1000).optional() }))
      .max(MOST)
      .optional(),
    collaborators: z
      .object({
        collaborators_emails: z.array(name).max(MOST).optional(),
        all_space_members: flag.optional(),
      })
      .optional(),
    source: sourceSchema.optional(),
    repository_name: name.optional().describe('Short for source.repository_name.'),
    blueprint_source: z
      .object({ BlueprintName: name, RepositoryName: name, Branch: name, Commit: name })
      .partial()
      .optional()
      .describe("The spelling of `source` that Torque's Terraform provider sends."),
    base64_standalone_blueprint: base64
      .optional()
      .describe('A blueprint to launch in place of a stored one.'),
  })
  .meta({
    id: 'Launch',
    examples: [{ blueprint_name: 'static-site', environment_name: 'first', inputs: {}, duration: 'PT2H' }],
  });

export const launchReply = z
  .object({ ticket_id: z.string(), id: z.string() })
  .meta({ id: 'Launched', examples: [{ ticket_id: 'k3x9w2m7q1za', id: 'k3x9w2m7q1za' }] });

export function readLaunch(body: z.infer<typeof launchBody>, caller: string): LaunchRequest {
  const older = body.blueprint_source;
  const source = body.source ?? {
    repository_name: older?.RepositoryName,
    branch: older?.Branch,
    commit: older?.Commit,
  };
  return {
    blueprint: chooseBlueprint(
      body.blueprint_name ?? older?.BlueprintName,
      { ...source, repository_name: source.repository_name ?? body.repository_name },
      body.base64_standalone_blueprint,
    ),
    name: body.environment_name ?? body.sandbox_name,
    description: body.description,
    inputs: (body.inputs ?? {}) as JsonObject,
    duration: body.duration,
    endAt: body.scheduled_end_time,
    actor: caller,
    ownerEmail: body.owner_email ?? caller,
    automation: body.automation ?? false,
    collaborators: body.collaborators?.collaborators_emails ?? [],
    allSpaceMembers: body.collaborators?.all_space_members ?? false,
    labels: (body.labels ?? []).map(({ key, value = '' }) => ({ key, value })),
    tags: Object.entries(body.tags ?? {}).map(([tag, value]) => ({ name: tag, value: String(value) })),
  };
}

export function chooseBlueprint(
  given: string | undefined,
  source: z.infer<typeof sourceSchema> = {},
  content?: Uint8Array,
): BlueprintChoice {
  const named = given ?? source.blueprint_name;
  if (content) return { name: named ?? 'inline', content };
  if (named !== undefined)
    return { name: named, repository: source.repository_name, branch: source.branch, commit: source.commit };
  throw new Refusal('malformed', {
    code: 'invalid_request',
    path: 'blueprint_name',
    message: '"blueprint_name" is required.',
    hint: "Name one of the space's blueprints, or send one inline.",
  });
}
