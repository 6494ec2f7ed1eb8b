import { loadParameters } from '../../access/parameters.ts';
import { unseal } from '../model/sealed.ts';
import { attributesOf, type Reading, type ResolvedValues, resultsRead } from '../model/values.ts';
import { bindParameters } from '../store/bindings.ts';
import type { Locked } from '../store/lock.ts';

/** The environment's values as they are now, with the results of just those grains that are read and have not failed. */
export async function loadKnown(
  { tx, keyring, environment, space, work }: Locked,
  readings: Reading[],
): Promise<ResolvedValues> {
  const paths = [...new Set(readings.flatMap(resultsRead))];
  const grains =
    paths.length === 0
      ? []
      : await tx.$queryRaw<{ path: string; result: string }[]>`
          SELECT path, result FROM grains
          WHERE environment_id = ${environment.id} AND path = ANY (${paths}::text[]) AND error IS NULL AND result IS NOT NULL`;
  const names = readings.flatMap(({ reads }) => reads.params);
  const params = await loadParameters(tx, keyring, space.id, names, environment.id);
  await bindParameters(tx, { id: environment.id, spaceId: space.id }, params);
  return {
    params,
    work,
    inputs: unseal(keyring, 'inputs', environment.inputs),
    results: new Map(grains.map(({ path, result }) => [path, unseal(keyring, 'result', result)])),
    attributes: attributesOf(environment, space),
    now: new Date().toISOString(),
  };
}
