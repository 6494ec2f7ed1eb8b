import { loadParameters } from '../../access/parameters.ts';
import type { Reads } from '../../blueprint/model.ts';
import type { Scope } from '../../blueprint/scope.ts';
import { attributesOf } from '../prepare.ts';
import { unseal, unsealOutputs } from '../sealed.ts';
import type { Locked } from './lock.ts';

/** The environment's values as they are now, with the outputs of just those grains that are read and have not failed. */
export async function loadScope({ tx, keyring, environment, space }: Locked, reads: Reads[]): Promise<Scope> {
  const paths = [...new Set(reads.flatMap(({ grains }) => grains))];
  const grains =
    paths.length === 0
      ? []
      : await tx.grain.findMany({
          where: { environmentId: environment.id, path: { in: paths }, outputs: { not: null }, error: null },
          select: { path: true, outputs: true },
        });
  return {
    inputs: unseal(keyring, 'inputs', environment.inputs),
    params: await loadParameters(
      tx,
      keyring,
      space.id,
      reads.flatMap(({ params }) => params),
    ),
    grains: Object.fromEntries(
      grains.map(({ path, outputs }) => [path, { outputs: unsealOutputs(keyring, outputs) }]),
    ),
    attributes: attributesOf(environment, space),
    now: new Date().toISOString(),
  };
}
