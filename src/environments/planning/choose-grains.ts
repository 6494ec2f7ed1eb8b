import { didYouMean } from '../../blueprint/suggest.ts';
import { Refusal } from '../../problem.ts';
import { entryOf, grainId, shownPath } from '../model/graph.ts';

export type GrainRef = { path: string } | { id: string };

/** The row of the grain that a request names. For a nested blueprint that is its entry. */
export function chooseGrain<Row extends { path: string; position: number }>(
  environmentId: string,
  rows: Row[],
  ref: GrainRef,
): Row {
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
