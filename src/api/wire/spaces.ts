import { z } from 'zod';
import { versionOfSpace } from '../../access/spaces.ts';
import type { Space } from '../../db/generated/client.ts';
import { name, pathName, text, version } from './fields.ts';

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

export const spacePatch = fields
  .extend({ color: text(100).nullable(), icon: text(100).nullable(), fallback_agent: name.nullable() })
  .partial()
  .meta({
    id: 'SpacePatch',
    description: 'Null clears a field.',
    examples: [{ color: 'green', icon: null }],
  });

export const spaceSchema = z
  .object({
    name: z.string(),
    color: z.string().nullable(),
    icon: z.string().nullable(),
    fallback_agent: z.string().nullable(),
    version,
  })
  .meta({ id: 'Space' });

export function readSpace<T extends z.infer<typeof spaceChanges | typeof spacePatch>>({
  fallback_agent,
  ...rest
}: T): Omit<T, 'fallback_agent'> & { fallbackAgent?: string | null } {
  return {
    ...rest,
    fallbackAgent: fallback_agent === false || fallback_agent === 'false' ? null : fallback_agent,
  };
}

export function presentSpace(space: Space): z.infer<typeof spaceSchema> {
  const { name, color, icon } = space;
  return { name, color, icon, fallback_agent: space.fallbackAgent, version: versionOfSpace(space) };
}
