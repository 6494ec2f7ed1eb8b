import { join } from 'node:path';
import { Refusal } from '../../problem.ts';
import { readEnd } from '../sdk/files.ts';
import type { Outcome } from '../sdk/kind.ts';
import { changesOfUninstall, compareManifests, deployedManifest, releaseChange } from './changes.ts';
import { changesOnlyFiles, openChart } from './chart.ts';
import { findDrift, findEdits, withRepairs } from './drift.ts';
import { uninstallFromFormerClusters } from './former.ts';
import { runHelm, type Session } from './helm.ts';
import type { Install } from './job.ts';
import { findObject, objectsOf, readObjects } from './objects.ts';
import type { Deployment } from './record.ts';
import { LARGEST_RELEASE, revisionSchema } from './releases.ts';
import { findOwnReleases } from './remove.ts';
import { resourcesOf } from './resources.ts';
import { findTarget, type Target } from './target.ts';
import { commandFor } from './upgrade.ts';

type Findings = Pick<Outcome, 'changes' | 'resources' | 'note' | 'warnings'>;

/** Compares the cluster with what Helm stored, and not with a new rendering, in which random values would differ. */
export async function checkDrift(deployed: Deployment, session: Session): Promise<Findings> {
  const current = deployed.releases.slice(-1);
  const { releases, warnings } = await findOwnReleases(current, session);
  const [release] = releases;
  if (!release)
    return { changes: current.map((name) => releaseChange(name, 'install')), resources: [], warnings };

  const { version, info, manifest } = release.latest;
  const wanted = objectsOf(manifest, release);
  const live = await readObjects(wanted, session.cluster);
  const changes = (await findDrift(wanted, live, release, session.cluster)).map(({ change }) => change);
  if (info.status !== 'deployed') changes.unshift(releaseChange(release, `upgrade: it is ${info.status}`));
  else if (version !== deployed.revision)
    changes.unshift(
      releaseChange(release, `upgrade: revision ${String(version)} was made outside Grainyard`),
    );
  session.run.say(`Differences from the deployed release: ${String(changes.length)}.`);
  return { changes, resources: resourcesOf(release, live), warnings };
}

export async function preview(install: Install, session: Session): Promise<Findings> {
  const target = await findTarget(install, session);
  const found = await previewRelease(target, install, session);
  const cleared = await uninstallFromFormerClusters(session, target.existing);
  return {
    ...found,
    changes: [...(found.changes ?? []), ...cleared.changes],
    warnings: [...found.warnings, ...cleared.warnings],
  };
}

async function previewRelease(target: Target, install: Install, session: Session): Promise<Findings> {
  const { existing } = target;
  const unknown = (reason: string): Findings => ({
    changes: [releaseChange(target, existing ? 'upgrade' : 'install')],
    note: `${reason}, so the changes to its objects are not known.`,
    warnings: [],
  });
  if (!changesOnlyFiles(install)) return unknown('Its commands have no dry run');
  if (/^(pending-|uninstalling)/.test(existing?.latest.info.status ?? ''))
    return unknown('The release was interrupted');

  const after = await render(target, install, session).catch((error: unknown) => {
    if (error instanceof Refusal && error.message.includes('no matches for kind')) return undefined;
    throw error;
  });
  if (after === undefined) return unknown('The chart uses a kind that the cluster does not have yet');
  const before = deployedManifest(existing);
  const planned = compareManifests(before, after, target);
  const old = objectsOf(before, target);
  const staying = objectsOf(after, target).flatMap((object) => findObject(old, object) ?? []);
  const edits = await findEdits(staying, target, session.cluster);
  const former = await findOwnReleases(target.former, session);
  const changes = [...withRepairs(planned, edits), ...former.releases.flatMap(changesOfUninstall)];
  session.run.say(`Objects that would change: ${String(changes.length)}.`);
  return { changes, warnings: former.warnings };
}

/** The manifest holds Secrets, so it goes to a file and not to the log. */
async function render(target: Target, install: Install, session: Session): Promise<string> {
  const chart = await openChart(install, session);
  const stdout = join(session.run.scratch, 'release.json');
  const args = [...(await commandFor(target, install, chart, session)), '--dry-run=server', '--output=json'];
  await runHelm(args, session, { cwd: chart.cwd, env: chart.env, stdout });
  // Progress of downloads comes first.
  const json = (await readEnd(stdout, LARGEST_RELEASE))?.text
    .split('\n')
    .findLast((line) => line.startsWith('{"'));
  if (json !== undefined) return revisionSchema.parse(JSON.parse(json)).manifest;
  throw new Refusal('invalid', { code: 'helm_failed', message: 'Helm printed no release for the dry run.' });
}
