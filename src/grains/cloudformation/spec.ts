import { z } from 'zod';
import { entriesSchema, sourceSchema, textSchema } from '../../blueprint/fields.ts';
import type { Remark } from '../../blueprint/kind-syntax.ts';
import { tagsSchema } from '../sdk/auto-tag.ts';

export const specSchema = z.strictObject({
  source: sourceSchema,
  region: textSchema.optional(),
  inputs: entriesSchema,
  'env-vars': entriesSchema,
  'template-storage': z
    .strictObject({
      'bucket-name': textSchema,
      region: textSchema.optional(),
      'key-prefix': textSchema.optional(),
    })
    .optional(),
  'stack-name-prefix': textSchema.optional(),
  tags: tagsSchema.optional(),
  mode: z.literal('managed').optional(),
});

export type CloudFormationSpec = z.infer<typeof specSchema>;

export function review({ tags }: CloudFormationSpec): Remark[] {
  const [excerpt] = tags?.['disable-tags-for'] ?? [];
  if (excerpt === undefined) return [];
  const problem = {
    code: 'ignored_key',
    message:
      '"disable-tags-for" has no effect, because CloudFormation gives a stack\'s tags to all its resources.',
    hint: 'Set "auto-tag: false", and tag resources in the template.',
  };
  return [{ severity: 'warning', problem, path: ['tags', 'disable-tags-for'], excerpt }];
}
