import { Refusal } from '../../problem.ts';
import type { Outcome } from '../sdk/kind.ts';
import { changesOfUninstall, compareManifests, deployedManifest } from './changes.ts';
import { openChart, pinOf } from './chart.ts';
import { findEdits, repairCustomResources, withRepairs } from './drift.ts';
import { uninstallFromFormerClusters } from './former.ts';
import { runHelm, type Session } from './helm.ts';
import type { Install } from './job.ts';
import { findObject, objectsOf, readObjects } from './objects.ts';
import { readDeployment, saveDeployment } from './record.ts';
import { markFailed, readRelease } from './releases.ts';
import { findOwnReleases, removeLeftovers, uninstall } from './remove.ts';
import { resourcesOf } from './resources.ts';
import { tagObjects } from './tags.ts';
import { findTarget, type Target } from './target.ts';
import { commandFor } from './upgrade.ts';

/** A release under a former name or in a former cluster goes only once the new one is installed, so that a mistake in an update loses nothing. */
export async function deploy(
  install: Install,
  session: Session,
): Promise<Pick<Outcome, 'changes' | 'resources' | 'warnings'>> {
  const { cluster, run } = session;
  const chart = await openChart(install, session);
  const found = await findTarget(install, session);
  const current = { name: found.name, namespace: found.namespace };
  const record = {
    ...readDeployment(run),
    cluster: cluster.record,
    releases: [...found.former, current],
    former: session.former,
  };
  await saveDeployment(record, run);

  const target = await recover(found, session);
  const before = deployedManifest(target.existing);
  // They are only for the report, and the upgrade may be what mends an object that cannot be compared.
  const edits = await findEdits(objectsOf(before, target), target, cluster).catch((error: unknown) => {
    if (error instanceof Refusal) return [];
    throw error;
  });
  try {
    await runHelm(await commandFor(target, install, chart, session), session, {
      cwd: chart.cwd,
      env: chart.env,
    });
  } catch (error) {
    // With nothing installed, the next deploy may go to another cluster.
    if (error instanceof Refusal && !target.existing && !(await readRelease(current, cluster)))
      await saveDeployment({ ...record, releases: target.former }, run);
    throw error;
  }
  const release = await readRelease(current, cluster);
  if (!release) {
    const message = `Helm succeeded, but there is no release "${current.name}" in "${current.namespace}".`;
    throw new Refusal('invalid', { code: 'helm_failed', message, hint: 'Check "command-arguments".' });
  }
  const { latest } = release;
  const installed = {
    ...record,
    revision: latest.version,
    pin: pinOf(install, latest.chart.metadata.version),
  };
  await saveDeployment(installed, run);

  await removeLeftovers(release, session);
  const wanted = objectsOf(latest.manifest, release);
  const live = await readObjects(wanted, cluster);
  if (target.existing && latest.apply_method !== 'ssa')
    await repairCustomResources(wanted, live, release, cluster);
  const untagged = await tagObjects(live, install, session);
  const former = await findOwnReleases(target.former, session);
  for (const each of former.releases) await uninstall(each, session);
  const cleared = await uninstallFromFormerClusters(session, release);
  if (target.former.length > 0 || cleared.remaining.length < session.former.length)
    await saveDeployment({ ...installed, releases: [current], former: cleared.remaining }, run);

  const changes = withRepairs(
    compareManifests(before, latest.manifest, release),
    edits.filter(({ object }) => findObject(wanted, object)),
  );
  return {
    changes: [
      ...changes.map(({ target: object, summary }) => ({ target: object, summary })),
      ...former.releases.flatMap(changesOfUninstall),
      ...cleared.changes,
    ],
    resources: resourcesOf(release, live),
    warnings: [...untagged, ...former.warnings, ...cleared.warnings],
  };
}

/** A grain has one run at a time, so an operation that its release shows as under way was interrupted. */
async function recover(target: Target, session: Session): Promise<Target> {
  const { existing } = target;
  const status = existing?.latest.info.status ?? '';
  if (!existing || !/^(pending-|uninstall)/.test(status)) return target;
  session.run.say(`The release "${target.name}" was left ${status}, so it is recovered first.`);
  if (status.startsWith('pending-')) {
    await markFailed(existing, session.cluster);
    return target;
  }
  await uninstall(existing, session);
  return { ...target, existing: undefined };
}
