import { z } from 'zod';
import type { Level } from '../access/spaces.ts';
import type { Space } from '../db/generated/client.ts';
import { inSpace, SPACE } from './route.ts';

/** Some settings have the same routes in the account and in a space. `read` and `manage` are their permissions. */
export const LEVELS = [
  {
    settings: '/settings',
    title: 'Account',
    owner: "the account's",
    params: z.object({}),
    read: 'account_admin',
    manage: 'account_admin',
  },
  {
    settings: `${SPACE}/settings`,
    title: 'Space',
    owner: "a space's",
    params: inSpace,
    read: 'developer',
    manage: 'space_admin',
  },
] as const;

export function levelOf(space: Space | undefined): Level {
  return space ?? 'account';
}
