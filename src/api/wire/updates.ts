import { z } from 'zod';
import type { GrainRef, GrainUpdate, UpdateRequest } from '../../environments/model/operations.ts';
import type { JsonObject } from '../../json.ts';
import { agreed, malformed, name, text } from './fields.ts';
import { givenReferences, readReferences } from './launch.ts';

const MOST = 1000;
const path = text(4000);

const pairs = z.array(z.object({ name: z.string(), value: z.unknown() }));

/** Clients also send them as a list of names and values. */
export const givenInputs = z.preprocess(
  (given) => {
    const list = pairs.safeParse(given).data;
    return list ? Object.fromEntries(list.map((input) => [input.name, input.value ?? null])) : given;
  },
  z.record(z.string(), z.unknown(), 'must be an object, such as {"size": "small"}'),
);

const grainRef = z.object({ id: name, path }).partial();

export const reconcileBody = z
  .object({
    grain_paths: z.array(path).max(MOST).optional(),
    grain_ids: z.array(name).max(MOST).optional(),
    grains: z.array(grainRef).max(MOST).optional().describe('The same, as an update names them.'),
  })
  .meta({
    id: 'Reconcile',
    description: 'With no grain named, all that have failed, drifted or are out of date.',
    examples: [{}, { grain_paths: ['web'] }],
  });

export function readReconcile({
  grain_paths = [],
  grain_ids = [],
  grains = [],
}: z.infer<typeof reconcileBody>): GrainRef[] {
  return [
    ...grain_paths.map((path) => ({ path })),
    ...grain_ids.map((id) => ({ id })),
    ...grains.map(readGrainRef),
  ];
}

function readGrainRef({ id, path }: z.infer<typeof grainRef>, index: number): GrainRef {
  if (id !== undefined) return { id };
  if (path !== undefined) return { path };
  throw malformed(`grains.${String(index)}`, `"grains.${String(index)}" needs an id or a path.`);
}

const grainUpdate = grainRef
  .extend({
    commit_hash: name,
    commit: name.describe('The same as commit_hash, which outranks a branch or a tag.'),
    branch: name,
    tag: name,
    inputs: givenInputs.describe("Replace or add to the grain's own."),
  })
  .partial()
  .describe('With only an id or path, the grain moves to the newest commit of its branch.');

export const updateBody = z
  .object({
    inputs: givenInputs.optional().describe("The environment's inputs. Those left out keep their values."),
    env_references_values: givenReferences,
    grains: z.array(grainUpdate).max(MOST).optional(),
  })
  .meta({
    id: 'Update',
    examples: [{ inputs: { size: 'large' } }, { grains: [{ path: 'web', branch: 'main' }] }],
  });

export function readUpdate({
  inputs = {},
  grains = [],
  env_references_values,
}: z.infer<typeof updateBody>): UpdateRequest {
  const references = readReferences(env_references_values);
  if (grains.length + Object.keys(inputs).length === 0 && !references)
    throw malformed('body', 'An update needs "inputs", "grains" or "env_references_values".');
  return { kind: 'update', inputs: inputs as JsonObject, references, grains: grains.map(readGrainUpdate) };
}

function readGrainUpdate(update: z.infer<typeof grainUpdate>, index: number): GrainUpdate {
  const { branch, tag, inputs = {} } = update;
  const field = `grains.${String(index)}`;
  if (branch !== undefined && tag !== undefined)
    throw malformed(field, `"${field}" has both a branch and a tag.`);
  const names = { commit: agreed(`${field}.commit`, update.commit_hash, update.commit), branch, tag };
  const [gitRef] = (['commit', 'branch', 'tag'] as const).flatMap((type) =>
    names[type] === undefined ? [] : [{ type, name: names[type] }],
  );
  return { ref: readGrainRef(update, index), gitRef, inputs: inputs as JsonObject };
}
