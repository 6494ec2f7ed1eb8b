import type { Space } from '../db/generated/client.ts';

/** Where a parameter or credential lives: in one space, or in the account, which all spaces share. */
export type Level = Pick<Space, 'id' | 'name'> | 'account';

export const ACCOUNT = 0;

export function columnsOf(level: Level): { level: number; spaceId: number | null } {
  return level === 'account' ? { level: ACCOUNT, spaceId: null } : { level: level.id, spaceId: level.id };
}

export function describeLevel(level: Level): string {
  return level === 'account' ? 'The account' : `The space "${level.name}"`;
}
