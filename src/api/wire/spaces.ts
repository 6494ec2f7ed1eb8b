import { z } from 'zod';
import type { Space } from '../../db/generated/client.ts';
import { name, pathName, text } from './fields.ts';

const fields = z.object({
  name: pathName,
  color: text(100).optional(),
  icon: text(100).optional(),
  fallback_agent: z
    .union([name, z.literal(false)])
    .optional()
    .describe('The agent that takes the runs of agent names that never connected; false for none.'),
});

export const newSpace = fields.meta({
  id: 'NewSpace',
  examples: [{ name: 'platform', fallback_agent: 'default' }],
});
export const spaceChanges = fields.partial().meta({ id: 'SpaceChanges', examples: [{ color: 'green' }] });

export const spaceSchema = z
  .object({
    name: z.string(),
    color: z.string().nullable(),
    icon: z.string().nullable(),
    fallback_agent: z.string().nullable(),
  })
  .meta({ id: 'Space' });

export function readSpace<T extends z.infer<typeof spaceChanges>>({
  fallback_agent,
  ...rest
}: T): Omit<T, 'fallback_agent'> & { fallbackAgent?: string | null } {
  return {
    ...rest,
    fallbackAgent: fallback_agent === false || fallback_agent === 'false' ? null : fallback_agent,
  };
}

export function presentSpace(space: Space): z.infer<typeof spaceSchema> {
  return { name: space.name, color: space.color, icon: space.icon, fallback_agent: space.fallbackAgent };
}
