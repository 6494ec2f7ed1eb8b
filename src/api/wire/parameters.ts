import { z } from 'zod';
import { emptiable, flag, inheritance, pathName, text, version } from './fields.ts';

const fields = z.object({
  value: emptiable(
    z
      .union([z.string().max(2 ** 20), z.number(), z.boolean()])
      .transform(String)
      .optional(),
  ),
  sensitive: flag.optional(),
  description: emptiable(text(10_000).optional()),
});

export const newParameter = fields
  .extend({ name: pathName })
  .meta({ id: 'NewParameter', examples: [{ name: 'region', value: 'eu-west-1', sensitive: false }] });

export const parameterChanges = fields.meta({ id: 'ParameterChanges', examples: [{ value: 'eu-west-2' }] });

export const parameterSchema = z
  .object({
    name: z.string(),
    value: z.string().nullable().describe('Null when it is sensitive.'),
    sensitive: z.boolean(),
    description: z.string().nullable(),
    ...inheritance,
    version,
  })
  .meta({ id: 'Parameter' });
