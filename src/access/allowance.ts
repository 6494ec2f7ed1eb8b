import { didYouMean } from '../blueprint/suggest.ts';
import type { Queries } from '../db/database.ts';
import { Refusal } from '../problem.ts';
import { listSpaces } from './spaces.ts';

/** The spaces that may use an agent or a credential. By id, so that a space keeps them when it is renamed. */
export interface Allowance {
  allSpaces: boolean;
  allowedSpaceIds: number[];
}

export function allows({ allSpaces, allowedSpaceIds }: Allowance, spaceId: number): boolean {
  return allSpaces || allowedSpaceIds.includes(spaceId);
}

export async function allowing(queries: Queries, names: 'all' | string[]): Promise<Allowance> {
  if (names === 'all') return { allSpaces: true, allowedSpaceIds: [] };
  const ids = new Map((await listSpaces(queries)).map(({ id, name }) => [name, id]));
  const allowedSpaceIds = names.map((name) => {
    const id = ids.get(name);
    if (id !== undefined) return id;
    throw new Refusal('invalid', {
      code: 'space_not_found',
      message: `There is no space "${name}".`,
      hint: didYouMean(name, ids.keys()),
    });
  });
  return { allSpaces: false, allowedSpaceIds };
}

/** Gives the function that names an allowance's spaces. */
export async function allowanceReader(queries: Queries): Promise<(allowance: Allowance) => string[]> {
  const spaces = await listSpaces(queries);
  return ({ allowedSpaceIds }) =>
    spaces.filter(({ id }) => allowedSpaceIds.includes(id)).map(({ name }) => name);
}
