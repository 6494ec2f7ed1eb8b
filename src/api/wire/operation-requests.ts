import { z } from 'zod';
import type { Caller } from '../../access/people/caller.ts';
import { type AccessTarget, demand, may } from '../../access/people/permissions.ts';
import { normalisePath } from '../../blueprint/repository-path.ts';
import type { OperationRequest, UpdateTarget } from '../../environments/model/operations.ts';
import type { JsonObject } from '../../json.ts';
import type { RunOptions } from '../../protocol/api.ts';
import { exactInputs, flag, malformed, name, oneOf, text } from './fields.ts';
import { givenReferences, readReferences } from './launch.ts';
import { givenInputs } from './updates.ts';

const KINDS = ['update', 'preview', 'reconcile', 'drift_check', 'action'] as const;
const MOST = 1000;
const EMPTY = 'is empty. To act on everything, leave it out';

/** An empty one is refused: a pipeline's unset variable must not widen the operation to everything. */
const words = (item: z.ZodString): z.ZodOptional<z.ZodType<string[]>> =>
  z
    .union([item, z.array(item).max(MOST)], 'must be text or a list of texts')
    .transform((given) => [given].flat().map((word) => word.trim()))
    .refine((all) => all.length > 0 && !all.includes(''), EMPTY)
    .optional();

/** A shell script tends to send a number as text. */
const whole = (least: number, most: number): z.ZodType<number, number | string> =>
  z.union([z.number(), z.string().regex(/^\d+$/).transform(Number)], 'must be a number').pipe(
    z
      .int()
      .min(least, `must be ${String(least)} or more`)
      .max(most, `must be ${String(most)} or less`),
  );

const line = text(4000).refine(
  (value) => !/\p{Cc}/u.test(value),
  'must be one line, with no control characters',
);

const pattern = line
  .refine((value) => !/(^|[,:\s])[!&]?@/.test(value), 'must name hosts or groups, and no "@FILE"')
  .refine((value) => /[^,:\s]/.test(value), EMPTY);

export const operationBody = z
  .object({
    kind: oneOf(KINDS),
    source: z
      .object({ branch: name, tag: name, commit: name.describe('Outranks a branch or a tag.') })
      .partial()
      .optional()
      .describe(
        "Read the blueprint again at this ref. Sources that follow the blueprint's repository move with it.",
      ),
    latest: flag
      .optional()
      .describe('Move the blueprint and every source to the newest commit of what it tracks.'),
    revision: whole(1, 2e9)
      .optional()
      .describe('Go back to the blueprint, commits and inputs of an earlier operation.'),
    inputs: givenInputs
      .optional()
      .describe("Those left out keep their values. For an action, they are the action's own."),
    exact_inputs: exactInputs,
    env_references_values: givenReferences,
    grains: z.array(text(4000)).min(1, EMPTY).max(MOST).optional().describe('The paths to act on.'),
    action: name.optional().describe('It runs on each grain that declares it, or on those of `grains`.'),
    playbook: line
      .optional()
      .describe('In place of `action`: a path in the repository of the one grain in `grains`.'),
    limit: words(pattern).describe("Ansible's host pattern."),
    tags: words(line),
    skip_tags: words(line),
    verbosity: whole(0, 6).optional(),
    review: flag
      .optional()
      .describe('Preview first, wait for an approval, then apply exactly that revision.'),
    allow_removal: flag
      .optional()
      .describe('Without it, an update that would destroy a grain is refused with 409.'),
    comment: text(2000).optional().describe('Shown in the history.'),
  })
  .meta({
    id: 'OperationRequest',
    examples: [
      { kind: 'update', latest: true, review: true, comment: 'Release 1.4' },
      { kind: 'preview', inputs: { size: 'large' } },
      { kind: 'action', action: 'backup', inputs: { keep: 14 } },
      { kind: 'drift_check' },
    ],
  });

type Body = z.infer<typeof operationBody>;

const OF_UPDATES = [
  'source',
  'latest',
  'revision',
  'inputs',
  'env_references_values',
  'review',
  'allow_removal',
] as const;

/** The fields that only some kinds take. */
const FIELDS: Record<Body['kind'], readonly (keyof Body)[]> = {
  update: OF_UPDATES,
  preview: OF_UPDATES,
  reconcile: ['grains'],
  drift_check: ['grains'],
  action: ['action', 'playbook', 'grains', 'inputs'],
};

/** These choose which code runs, or what the log shows. A Space Member only supplies values. */
const FOR_DEVELOPERS = [
  'source',
  'latest',
  'revision',
  'playbook',
  'tags',
  'skip_tags',
  'verbosity',
] as const;

export function readOperationRequest(body: Body, caller: Caller, place: AccessTarget): OperationRequest {
  const { kind, comment, exact_inputs: hasExactInputs } = body;
  const isGiven = (field: keyof Body): boolean => Boolean(body[field]);
  const misplaced = Object.values(FIELDS)
    .flat()
    .find((field) => isGiven(field) && !FIELDS[kind].includes(field));
  if (misplaced) throw malformed(misplaced, `"${misplaced}" is not for an operation of the kind "${kind}".`);
  for (const field of FOR_DEVELOPERS.filter(isGiven)) demand(caller, 'developer', place, `"${field}"`);

  const shared = { comment, options: readOptions(body), isFromMember: !may(caller, 'developer', place) };
  const inputs = (body.inputs ?? {}) as JsonObject;
  const grains = (body.grains ?? []).map((path) => ({ path }));
  switch (kind) {
    case 'update':
    case 'preview': {
      const { review, allow_removal: allowRemoval = false } = body;
      return {
        ...shared,
        kind,
        inputs,
        hasExactInputs,
        references: readReferences(body.env_references_values),
        review,
        allowRemoval,
        grains: [],
        target: readTarget(body),
      };
    }
    case 'reconcile':
    case 'drift_check':
      return { ...shared, kind, grains };
    case 'action':
      return { ...shared, kind, inputs, hasExactInputs, grains, target: readAction(body) };
  }
}

function readOptions({ limit, tags, skip_tags: skipTags, verbosity }: Body): RunOptions {
  return { limit: limit?.join(','), tags, skipTags, verbosity };
}

function readTarget({ source, latest, revision }: Body): UpdateTarget | undefined {
  if ([source, latest, revision].filter(Boolean).length > 1)
    throw malformed('body', 'Give only one of "source", "latest" and "revision".');
  return revision === undefined ? readMove(source, latest) : { type: 'revision', number: revision };
}

export function readMove(
  source: Body['source'],
  latest: boolean | undefined,
): Exclude<UpdateTarget, { type: 'revision' }> | undefined {
  if (latest && source) throw malformed('latest', 'Give either "latest", or a branch, a tag or a commit.');
  if (latest) return { type: 'latest' };
  if (!source) return undefined;
  const { branch, tag, commit } = source;
  if ((branch ?? tag ?? commit) === undefined)
    throw malformed('source', '"source" needs a branch, a tag or a commit.');
  if (branch !== undefined && tag !== undefined)
    throw malformed('source', '"source" has both a branch and a tag.');
  return { type: 'source', branch, tag, commit };
}

function readAction({ action, playbook, grains }: Body): { name: string } | { playbook: string } {
  if (action !== undefined && playbook === undefined) return { name: action };
  if (action !== undefined || playbook === undefined)
    throw malformed('action', 'An action needs one of "action" and "playbook".');
  if (grains?.length !== 1)
    throw malformed('grains', 'A playbook needs the path of one Ansible grain in "grains".');
  return { playbook: normalisePath(playbook) };
}
