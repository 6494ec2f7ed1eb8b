import { z } from 'zod';
import { type BlueprintChoice, IsWorkflow } from '../../environments/planning/check.ts';
import type { LaunchRequest } from '../../environments/planning/plan-launch.ts';
import { ExactNumber, type JsonObject } from '../../json.ts';
import { Refusal } from '../../problem.ts';
import type { RunRequest } from '../../workflows/start-run.ts';
import { attachmentFields, readAttachments } from './attachment-requests.ts';
import { driftScheduleBody, readDriftSchedule } from './drift.ts';
import { agreed, base64, exactInputs, flag, givenTime, malformed, name, text } from './fields.ts';
import { warningsField } from './problems.ts';
import { entityBody, readTarget } from './workflow-runs.ts';

const MOST = 200;

export const givenReferences = z
  .record(z.string(), name, 'must be an object, such as {"database": "k3x9w2m7q1za"}')
  .optional()
  .describe("For the blueprint's `env_references`: the id or the name of a published environment.");

export const sourceSchema = z
  .object({
    repository_name: name.optional(),
    branch: name.optional(),
    tag: name.optional(),
    commit: name.optional().describe('Outranks a branch or a tag.'),
    blueprint_name: name.optional(),
  })
  .meta({
    id: 'BlueprintSource',
    description:
      'Without a repository, the space is searched. Without a branch, tag or commit, the last sync counts.',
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
    exact_inputs: exactInputs,
    env_references_values: givenReferences,
    ...attachmentFields,
    duration: z
      .string('must be ISO 8601 text, such as "PT2H"')
      .max(100)
      .optional()
      .describe('ISO 8601. With neither this nor scheduled_end_time it has no end.'),
    scheduled_end_time: givenTime.optional(),
    owner_email: name.optional(),
    automation: flag.optional(),
    enable_termination_protection: flag
      .optional()
      .describe('Nothing ends it or removes a grain until that is turned off.'),
    drift_schedule: z
      .preprocess((given) => (typeof given === 'string' ? { cron: given } : given), driftScheduleBody)
      .optional(),
    tags: z
      .record(
        name,
        z.preprocess(
          (value) => (value instanceof ExactNumber ? value.text : value),
          z.union([text(1000), z.number(), z.boolean(), z.null()]),
        ),
      )
      .optional(),
    labels: z
      .array(z.object({ key: name, value: text(1000).optional() }))
      .max(MOST)
      .optional(),
    collaborators: z
      .object({
        collaborators_emails: z.array(name).max(MOST).optional(),
        read_only_emails: z.array(name).max(MOST).optional().describe('They may look, and not operate.'),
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

/** A launch's body, or that of a workflow's run. */
export const launchOrRunBody = launchBody
  .extend({
    entity_metadata: entityBody.optional(),
    instantiation_name: name.optional().describe("For a workflow's run: a name that it is shown with."),
  })
  .meta({ id: 'LaunchOrRun', examples: launchBody.meta()?.examples });

export const launchReply = z
  .object({ operation_id: z.string(), ticket_id: z.string(), id: z.string(), warnings: warningsField })
  .meta({
    id: 'Launched',
    examples: [{ operation_id: 'p7d2n5c8v4yb', ticket_id: 'k3x9w2m7q1za', id: 'k3x9w2m7q1za' }],
  });

export function readLaunch(body: z.infer<typeof launchBody>, caller: string): LaunchRequest {
  return {
    blueprint: chooseBlueprint(body.blueprint_name, readSource(body), body.base64_standalone_blueprint),
    name: body.environment_name ?? body.sandbox_name,
    description: body.description,
    inputs: (body.inputs ?? {}) as JsonObject,
    hasExactInputs: body.exact_inputs,
    references: readReferences(body.env_references_values),
    attachments: readAttachments(body),
    duration: body.duration,
    endAt: body.scheduled_end_time,
    isProtected: body.enable_termination_protection,
    driftSchedule: body.drift_schedule && readDriftSchedule(body.drift_schedule),
    actor: caller,
    ownerEmail: body.owner_email ?? caller,
    automation: body.automation ?? false,
    collaborators: body.collaborators?.collaborators_emails ?? [],
    viewers: body.collaborators?.read_only_emails,
    allSpaceMembers: body.collaborators?.all_space_members ?? false,
    labels: (body.labels ?? []).map(({ key, value = '' }) => ({ key, value })),
    tags: Object.entries(body.tags ?? {}).flatMap(([tag, value]) =>
      value === null || value === '' ? [] : [{ name: tag, value: String(value) }],
    ),
  };
}

/** Makes the request as a launch. If its blueprint turns out to be a workflow, makes it as a run. */
export async function asLaunchOrRun<T>(
  body: z.infer<typeof launchOrRunBody>,
  request: LaunchRequest,
  launch: (request: LaunchRequest) => Promise<T>,
  run: (request: RunRequest) => Promise<T>,
): Promise<T> {
  const target = readTarget(body.entity_metadata);
  // Both attempts get the same request, so that either finds a repeat by its digest.
  const named = { ...request, ...(body.instantiation_name && { instantiation: body.instantiation_name }) };
  if (target) return run({ ...named, target });
  return launch(named).catch((error: unknown) => {
    if (error instanceof IsWorkflow) return run(named);
    throw error;
  });
}

/** In one order, and absent when empty, so that a repeated request is known as such. */
export function readReferences(given: Record<string, string> = {}): Record<string, string> | undefined {
  const entries = Object.entries(given).sort(([a], [b]) => (a < b ? -1 : 1));
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

/** A launch may give each part of its source in several places. */
function readSource(body: z.infer<typeof launchBody>): z.infer<typeof sourceSchema> {
  const { source = {}, blueprint_source: older = {} } = body;
  const ref = {
    branch: agreed('branch', source.branch, older.Branch),
    tag: source.tag,
    commit: agreed('commit', source.commit, older.Commit),
  };
  if (body.base64_standalone_blueprint && (ref.branch ?? ref.tag ?? ref.commit) !== undefined)
    throw malformed(
      'source',
      "An inline blueprint has no branch, tag or commit. Give it in each grain's source.",
    );
  return {
    ...ref,
    blueprint_name: agreed('blueprint_name', source.blueprint_name, older.BlueprintName),
    repository_name: agreed(
      'repository_name',
      source.repository_name,
      older.RepositoryName,
      body.repository_name,
    ),
  };
}

export function chooseBlueprint(
  given: string | undefined,
  source: z.infer<typeof sourceSchema> = {},
  content?: Uint8Array,
): BlueprintChoice {
  if (content) return { name: given ?? source.blueprint_name ?? 'inline', content };
  const { repository_name: repository, branch, tag, commit } = source;
  if (branch !== undefined && tag !== undefined)
    throw malformed('source', '"source" has both a branch and a tag.');
  const named = agreed('blueprint_name', given, source.blueprint_name);
  if (named !== undefined) return { name: named, repository, branch, tag, commit };
  throw new Refusal('malformed', {
    code: 'invalid_request',
    path: 'blueprint_name',
    message: '"blueprint_name" is required.',
    hint: "Name one of the space's blueprints, or send one inline.",
  });
}
