import { posix } from 'node:path';
import { z } from 'zod';
import { entriesSchema, sourceSchema } from '../../blueprint/fields.ts';
import type { NestingKind } from '../sdk/kind.ts';

const schema = z.strictObject({
  source: sourceSchema,
  inputs: entriesSchema,
  env_references: entriesSchema.optional(),
});

export const blueprint: NestingKind<z.infer<typeof schema>> = {
  schema,
  yaml11Keys: [],
  laterPaths: [],
  nest: ({ source, inputs, env_references: references = [] }) => ({ source, inputs, references }),
  candidates(path, grain) {
    const spellings = [path, `${path}.yaml`, `${path}.yml`, `${path}/${grain}.yaml`, `${path}/${grain}.yml`];
    // Torque's manual also names a blueprint by its file alone.
    return ['.', 'blueprints'].flatMap((folder) => spellings.map((file) => posix.join(folder, file)));
  },
};
