import { didYouMean } from '../blueprint/suggest.ts';
import type { Queries } from '../db/database.ts';
import { isUniqueViolation } from '../db/errors.ts';
import type { Space } from '../db/generated/client.ts';
import { Refusal } from '../problem.ts';

interface SpaceFields {
  name: string;
  color?: string;
  icon?: string;
  fallbackAgent?: string | null;
}

export function listSpaces(queries: Queries): Promise<Space[]> {
  return queries.space.findMany({ orderBy: { name: 'asc' } });
}

export async function findSpace(queries: Queries, name: string): Promise<Space> {
  const space = await queries.space.findUnique({ where: { name } });
  if (space) return space;
  const names = (await listSpaces(queries)).map((other) => other.name);
  throw new Refusal('not_found', {
    code: 'space_not_found',
    message: `There is no space "${name}".`,
    hint: didYouMean(name, names) ?? 'GET /api/spaces lists the spaces.',
  });
}

export function createSpace(queries: Queries, fields: SpaceFields): Promise<Space> {
  return refusingTakenName(fields.name, queries.space.create({ data: fields }));
}

export function editSpace(queries: Queries, space: Space, fields: Partial<SpaceFields>): Promise<Space> {
  return refusingTakenName(
    fields.name ?? space.name,
    queries.space.update({ where: { id: space.id }, data: fields }),
  );
}

async function refusingTakenName(name: string, write: Promise<Space>): Promise<Space> {
  try {
    return await write;
  } catch (error) {
    if (!isUniqueViolation(error)) throw error;
    throw new Refusal('conflict', {
      code: 'space_exists',
      message: `There is already a space "${name}".`,
      hint: 'Choose another name.',
    });
  }
}

/** Where a parameter or credential lives: in one space, or in the account, which all spaces share. */
export type Level = Pick<Space, 'id' | 'name'> | 'account';

export const ACCOUNT = 0;

export function columnsOf(level: Level): { level: number; spaceId: number | null } {
  return level === 'account' ? { level: ACCOUNT, spaceId: null } : { level: level.id, spaceId: level.id };
}

export function describeLevel(level: Level): string {
  return level === 'account' ? 'The account' : `The space "${level.name}"`;
}
