import { z } from 'zod';
import { jsonSchema, sourceSchema, type SourceSpec, textSchema } from './fields.ts';

export interface DirectorySpec {
  /** The variable that gets the directory's path. */
  name: string;
  source: SourceSpec;
}

const maybe = jsonSchema.optional();

const directorySchema = z.strictObject({
  source: z
    .strictObject({
      name: z.string().regex(/^[a-z_]\w*$/i, 'it must be the name of a variable, such as CONFIG_DIR'),
      ...{ store: maybe, path: maybe, branch: maybe, tag: maybe, commit: maybe },
    })
    .transform(({ name, ...fields }, context): DirectorySpec => {
      const source = sourceSchema.safeParse({ ...fields, path: fields.path ?? '.' });
      for (const issue of source.error?.issues ?? []) context.addIssue({ ...issue });
      return source.success ? { name, source: source.data } : z.NEVER;
    }),
});

/** The keys of `spec` that mean the same for every kind that runs on an agent. */
export const sharedSpecSchema = z.strictObject({
  authentication: z.union([z.array(textSchema), textSchema.transform((name) => [name])]).default([]),
  'workspace-directories': z.array(directorySchema.transform(({ source }) => source)).default([]),
});

export type SharedSpec = z.infer<typeof sharedSpecSchema>;
