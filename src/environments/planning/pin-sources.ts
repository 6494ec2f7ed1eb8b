import { originKey, type Source } from '../../blueprint/source.ts';
import type { BlueprintOrigin } from '../../catalog/blueprints.ts';
import type { Catalog, SpaceRef } from '../../catalog/catalog.ts';
import { type PinnedOrigin, type Pinning, pinOrigin } from '../../catalog/pins.ts';
import type { Environment, Revision } from '../../db/generated/client.ts';
import { type Problem, Refusal } from '../../problem.ts';

/** Finds the commit of each distinct origin and stores its tree. Reports every origin that cannot be found. */
export async function pinSources(
  catalog: Catalog,
  space: SpaceRef,
  sources: Source[],
  pinning: Pinning,
): Promise<PinnedOrigin[]> {
  const pins: PinnedOrigin[] = [];
  const problems: Problem[] = [];
  const origins = new Map<string, Source>();
  for (const source of sources) {
    // Of the sources that share an origin, one may bring the token for all.
    if (origins.get(originKey(source))?.token === undefined) origins.set(originKey(source), source);
  }
  for (const origin of origins.values()) {
    try {
      pins.push(await pinOrigin(catalog, space, origin, pinning));
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      problems.push(...error.problems);
    }
  }
  if (problems.length > 0) throw new Refusal('invalid', problems);
  return pins;
}

export function homeOf(
  { repositoryName: store }: Pick<Environment, 'repositoryName'>,
  { blueprintBranch: branch, blueprintCommit: commit }: Revision,
): BlueprintOrigin | undefined {
  return store === null || commit === null ? undefined : { store, branch: branch ?? undefined, commit };
}
