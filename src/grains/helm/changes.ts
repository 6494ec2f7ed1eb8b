import type { Change } from '../../protocol/messages.ts';
import { compare } from '../cluster/compare.ts';
import { changeTo, findObject, isKept, objectsOf } from './objects.ts';
import type { Release, ReleaseName } from './releases.ts';

/** What Helm does to go from one manifest of a release to another. */
export function compareManifests(before: string, after: string, release: ReleaseName): Change[] {
  const [old, now] = [objectsOf(before, release), objectsOf(after, release)];
  const applied = now.flatMap((object): Change[] => {
    const change = compare(findObject(old, object), object);
    return change ? [changeTo(object, release, change.summary, change.diff)] : [];
  });
  const dropped = old.filter((object) => !findObject(now, object) && !isKept(object));
  return [...applied, ...dropped.map((object) => changeTo(object, release, 'delete'))];
}

export function changesOfUninstall(release: Release): Change[] {
  return compareManifests(deployedManifest(release), '', release);
}

/** As for Helm, a revision that failed does not count. */
export function deployedManifest(release: Release | undefined): string {
  const revisions = release ? [release.latest, ...release.earlier] : [];
  return revisions.find(({ info }) => info.status === 'deployed')?.manifest ?? '';
}

export function releaseChange({ name }: ReleaseName, summary: string): Change {
  return { target: `release ${name}`, summary };
}
