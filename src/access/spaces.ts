import { didYouMean } from '../blueprint/suggest.ts';
import type { Database, Queries } from '../db/database.ts';
import { isUniqueViolation } from '../db/errors.ts';
import type { Space } from '../db/generated/client.ts';
import type { Paging } from '../db/paging.ts';
import { Refusal } from '../problem.ts';
import { requireVersion, versionOf } from './versions.ts';

interface SpaceFields {
  name: string;
  color?: string | null;
  icon?: string | null;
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

export function editSpace(
  db: Database,
  { id, name }: Space,
  fields: Partial<SpaceFields>,
  version?: string,
): Promise<Space> {
  const edit = db.prisma.$transaction(async (tx) => {
    await tx.$executeRaw`SELECT FROM spaces WHERE id = ${id} FOR NO KEY UPDATE`;
    const current = (await tx.space.findUnique({ where: { id } })) ?? (await findSpace(tx, name));
    requireVersion(`The space "${name}"`, versionOfSpace(current), version);
    return tx.space.update({ where: { id }, data: fields });
  });
  return refusingTakenName(fields.name ?? name, edit);
}

export function versionOfSpace({ id, name, color, icon, fallbackAgent }: Space): string {
  return versionOf(id, name, color, icon, fallbackAgent);
}

async function refusingTakenName(name: string, write: Promise<Space>): Promise<Space> {
  try {
    return await write;
  } catch (error) {
    if (!isUniqueViolation(error)) throw error;
    throw new Refusal('conflict', {
      code: 'space_exists',
      message: `There is already a space "${name}".`,
      path: 'name',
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

export interface SettingsQuery extends Paging {
  /** Also list those of the account that a space can use. */
  inherited?: boolean;
}

/** How a space comes by a setting. */
export interface Inheritance {
  /** It is the account's. */
  inherited: boolean;
  /** It is the account's, and the space has its own of that name, which new environments get. */
  overridden: boolean;
}

export function describeLevel(level: Level): string {
  return level === 'account' ? 'The account' : `The space "${level.name}"`;
}
