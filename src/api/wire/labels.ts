import { z } from 'zod';
import type { CatalogLabel } from '../../catalog/labels.ts';
import { flag, name, oneOf } from './fields.ts';

const COLORS = [
  'aws',
  'darkGray',
  'frogGreen',
  'pink',
  'orange',
  'blueGray',
  'blue',
  'bordeaux',
  'teal',
  'grey',
] as const;

const fields = z.object({
  name,
  color: oneOf(COLORS).optional(),
  quick_filter: flag.optional().describe('The catalog page offers it as a filter.'),
});

export const newLabel = fields.meta({
  id: 'NewCatalogLabel',
  examples: [{ name: 'databases', color: 'teal', quick_filter: true }],
});

export const labelChanges = fields
  .partial()
  .extend({ original_name: name })
  .meta({ id: 'CatalogLabelChanges', examples: [{ original_name: 'databases', color: 'blue' }] });

export const labelSchema = z
  .object({ name: z.string(), color: z.string(), quick_filter: z.boolean() })
  .meta({ id: 'CatalogLabel' });

export function presentLabel({ name, color, isQuickFilter }: CatalogLabel): z.infer<typeof labelSchema> {
  return { name, color, quick_filter: isQuickFilter };
}
