import { didYouMean } from '../../blueprint/suggest.ts';
import type { EnvironmentStatus } from '../../db/generated/enums.ts';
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

export function requireStatus(status: EnvironmentStatus, allowed: EnvironmentStatus[], verb: string): void {
  if (allowed.includes(status)) return;
  const [state, hint] = OBSTACLES[status] ?? ['has ended', 'Launch another.'];
  throw new Refusal('conflict', {
    code: 'wrong_state',
    message: `The environment cannot be ${verb}: it ${state}.`,
    hint,
  });
}

const WAIT = 'Wait until it has settled, as GET with ?wait= does, or cancel its runs.';

const OBSTACLES: Partial<Record<EnvironmentStatus, [state: string, hint?: string]>> = {
  launching: ['is still launching', WAIT],
  updating: ['is being updated', WAIT],
  cancelling: ['is ending'],
  terminating: ['is ending'],
  terminating_failed: ['is partly torn down', 'End it again to retry its teardown.'],
};
