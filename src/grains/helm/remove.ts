import type { Problem } from '../../problem.ts';
import { deleteObjects } from '../cluster/calls.ts';
import { type KubernetesObject, titleOf } from '../cluster/objects.ts';
import { forUninstall } from './arguments.ts';
import { runHelm, type ClusterSession } from './helm.ts';
import { belongsTo, findObject, isKept, objectsOf, readObjects } from './objects.ts';
import { ownerOf } from './release-name.ts';
import { readRelease, type Release, type ReleaseName } from './releases.ts';

/** Those of the named releases that are still the grain's, and a warning for each that is someone else's. */
export async function findOwnReleases(
  names: ReleaseName[],
  { cluster, run }: ClusterSession,
): Promise<{ releases: Release[]; warnings: Problem[] }> {
  const found = (await Promise.all(names.map((name) => readRelease(name, cluster)))).flatMap(
    (each) => each ?? [],
  );
  const isOwn = ({ owner }: Release): boolean => owner === ownerOf(run);
  const warnings = found
    .filter((release) => !isOwn(release))
    .map(({ name, namespace }) => ({
      code: 'release_not_owned',
      message: `The release "${name}" in "${namespace}" is not the one that this grain installed, so it is left alone.`,
    }));
  return { releases: found.filter(isOwn), warnings };
}

export async function uninstall(release: Release, session: ClusterSession): Promise<void> {
  await removeLeftovers(release, session);
  const options = [`--namespace=${release.namespace}`, '--wait', ...forUninstall(session.job.args)];
  await runHelm(['uninstall', release.name, ...options], session);
}

/** Helm compares two revisions only, so it loses track of objects when an upgrade fails halfway. */
export async function removeLeftovers(release: Release, { cluster, run }: ClusterSession): Promise<void> {
  const { latest, earlier } = release;
  if ([latest, ...earlier].every(({ info }) => /^(deployed|superseded)$/.test(info.status))) return;
  const current = objectsOf(latest.manifest, release);
  const dropped: KubernetesObject[] = [];
  for (const object of earlier.flatMap(({ manifest }) => objectsOf(manifest, release)))
    if (!findObject(current, object) && !findObject(dropped, object)) dropped.push(object);
  const left = (await readObjects(dropped, cluster)).filter(
    (object) => belongsTo(object, release) && !isKept(object),
  );
  if (left.length === 0) return;
  run.say(`Deleting what a failed revision left: ${left.map(titleOf).join(', ')}`);
  await deleteObjects(cluster, left);
}
