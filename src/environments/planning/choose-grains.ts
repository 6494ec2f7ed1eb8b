import { didYouMean } from '../../blueprint/suggest.ts';
import { Refusal } from '../../problem.ts';
import { entryOf, grainId, shownPath } from '../model/graph.ts';
import type { GrainRef } from '../model/operations.ts';

interface Row {
  path: string;
  position: number;
}

/** The row of the grain that a request names. For a nested blueprint that is its entry. */
export function chooseGrain<R extends Row>(environmentId: string, rows: R[], ref: GrainRef): R {
  const found =
    'id' in ref
      ? rows.find(({ position }) => grainId(environmentId, position) === ref.id)
      : (rows.find(({ path }) => path === entryOf(ref.path)) ?? rows.find(({ path }) => path === ref.path));
  if (found) return found;
  const given = 'id' in ref ? ref.id : ref.path;
  throw new Refusal('invalid', {
    code: 'grain_not_found',
    message: `The environment has no grain "${given}".`,
    hint:
      didYouMean(
        given,
        rows.map(({ path }) => shownPath(path)),
      ) ?? 'Reading the environment shows the id and path of each.',
  });
}

/** The rows with the paths of those that were chosen, and the grains that those nest. */
export function withNested<R extends Row>(rows: R[], chosen: R[]): R[] {
  return rows.filter(({ path }) =>
    chosen.some((each) => path === each.path || (each.path.endsWith('/') && path.startsWith(each.path))),
  );
}
