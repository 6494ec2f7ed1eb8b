import { z } from 'zod';
import { entriesSchema, sourceSchema, textSchema } from '../../blueprint/fields.ts';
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
