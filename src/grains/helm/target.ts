import { Refusal } from '../../problem.ts';
import type { Session } from './helm.ts';
import type { Install } from './job.ts';
import { defaultReleaseName, ownerOf } from './release-name.ts';
import { readRelease, type Release, type ReleaseName } from './releases.ts';

/** A release to be made or changed. */
export interface Target extends ReleaseName {
  /** The grain's own. */
  existing?: Release;
  /** The other names that the grain's deploys have used in this cluster. */
  former: ReleaseName[];
}

/** Refuses a name that someone else's release has. */
export async function findTarget({ release }: Install, { cluster, recorded, run }: Session): Promise<Target> {
  const [name, namespace] = [release ?? defaultReleaseName(run), cluster.namespace];
  const existing = await readRelease({ name, namespace }, cluster);
  if (existing && existing.owner !== ownerOf(run)) {
    const environment = existing.owner?.split('.')[0];
    const by =
      environment === undefined ? 'outside Grainyard' : `by another grain, of the environment ${environment}`;
    throw new Refusal('conflict', {
      code: 'release_not_owned',
      message: `The release "${name}" in "${namespace}" was installed ${by}.`,
      hint: 'Leave out "release", put {{ envId | downcase }} in it, or uninstall that release first.',
      path: 'release',
    });
  }
  const former = recorded.filter((other) => other.name !== name || other.namespace !== namespace);
  return { name, namespace, existing, former };
}
