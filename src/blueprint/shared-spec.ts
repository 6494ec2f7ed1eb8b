import { z } from 'zod';
import { parseDuration } from './duration.ts';
import { jsonSchema, sourceSchema, type SourceSpec, textSchema } from './fields.ts';
import { LIMITS } from './limits.ts';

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

/** A list, or one alone. */
const namesSchema = z.union([z.array(textSchema), textSchema.transform((names) => [names])]).default([]);

const literalSchema = textSchema
  .transform((text) => text.trim())
  .refine((text) => text !== '' && !/\{[{%]/.test(text), 'it must be plain text, not empty or a template');

const MOST_GLOBS = 100;

/** Matching takes time that grows steeply with the number of wildcards. */
const globSchema = literalSchema
  .refine(
    (glob) => glob.length <= 500 && (glob.match(/\*+/g) ?? []).length <= 4,
    'a pattern may have 500 characters and 4 wildcards at most',
  )
  .refine(
    (glob) => !glob.split(/[/\\]/).includes('..'),
    'a pattern starts at the root of the repository, and has no ".."',
  )
  .refine((glob) => !glob.startsWith('!'), 'a pattern cannot exclude files with "!". List those that count');

const flagSchema = textSchema
  .refine((text) => /^(true|yes|on|false|no|off)$/i.test(text), 'it must be true or false')
  .transform((text) => /^(true|yes|on)$/i.test(text));

const approvalSchema = z.strictObject({
  name: textSchema.default('approval'),
  type: z.literal('approval').optional(),
  message: textSchema.optional(),
  'self-approval': flagSchema.optional(),
  channels: z
    .array(
      z.strictObject({
        type: z.enum(['user', 'group', 'account_channels']),
        users: namesSchema,
        groups: namesSchema,
        names: namesSchema,
      }),
    )
    .default([]),
});

/** The keys that mean the same for every kind. Each may stand in `spec` or beside it. */
export const sharedSpecSchema = z.strictObject({
  authentication: namesSchema,
  when: textSchema
    .refine(
      (text) => /^\s*(true|false)\s*$|\{[{%]/i.test(text),
      'it must be true, false or a template, such as {% if .inputs.x == "yes" %}true{% else %}false{% endif %}',
    )
    .optional(),
  timeout: textSchema
    .refine((text) => (parseDuration(text) ?? 0) > 0, 'it must be an ISO 8601 duration, such as PT30M')
    .optional(),
  retries: textSchema
    .refine(
      (text) => /^\d+$/.test(text) && Number(text) <= LIMITS.retries,
      `it must be a whole number from 0 to ${String(LIMITS.retries)}`,
    )
    .transform(Number)
    .optional(),
  approvals: z
    .union([z.array(approvalSchema), approvalSchema.transform((approval) => [approval])])
    .default([]),
  'moved-from': literalSchema.optional(),
  watch: z.union([z.array(globSchema).max(MOST_GLOBS), globSchema.transform((glob) => [glob])]).optional(),
  preview: flagSchema.optional(),
  'workspace-directories': z.array(directorySchema.transform(({ source }) => source)).default([]),
});

export type SharedSpec = z.infer<typeof sharedSpecSchema>;
