import { z } from 'zod';
import type { Level } from '../access/level.ts';
import { findSpace } from '../access/spaces.ts';
import type { Queries } from '../db/database.ts';
import { inSpace, SPACE } from './route.ts';

/** Parameters and credentials have the same routes in the account and in a space. */
export const LEVELS = [
  { settings: '/settings', title: 'Account', owner: "the account's", params: z.object({}) },
  { settings: `${SPACE}/settings`, title: 'Space', owner: "a space's", params: inSpace },
];

export async function levelOf(queries: Queries, params: object): Promise<Level> {
  const { space } = params as { space?: string };
  return space === undefined ? 'account' : findSpace(queries, space);
}
