import { openCluster } from '../cluster/open.ts';
import { runHook } from '../sdk/hook.ts';
import type { Outcome } from '../sdk/kind.ts';
import type { Run } from '../sdk/run.ts';
import { changesOfUninstall } from './changes.ts';
import { deploy } from './deploy.ts';
import { checkDrift, preview } from './dry-run.ts';
import { uninstallFromFormerClusters } from './former.ts';
import { type Session, variablesOf } from './helm.ts';
import type { HelmJob } from './job.ts';
import { type Deployment, readDeployment, saveDeployment } from './record.ts';
import { defaultReleaseName } from './release-name.ts';
import { findOwnReleases, uninstall } from './remove.ts';

export async function execute(job: HelmJob, run: Run): Promise<Outcome> {
  const { install } = job;
  const deployed = readDeployment(run);
  if (!install) {
    if (deployed) return destroy(job, deployed, run);
    run.say('Nothing was installed, so there is nothing to uninstall.');
    return { outputs: {}, changes: [], warnings: [] };
  }
  const session = await openSession(job, deployed, run);
  const { cluster } = session;
  const result = await (run.dryRun === 'drift_check' && deployed?.releases.length
    ? checkDrift(deployed, session)
    : (run.dryRun ? preview : deploy)(install, session));

  const env = {
    ...cluster.env,
    ...('source' in install.chart &&
      !run.dryRun && { WORK_DIR: (await run.checkout(install.chart.source)).root }),
    GRAINYARD_RELEASE: install.release ?? defaultReleaseName(run),
    GRAINYARD_NAMESPACE: cluster.namespace,
  };
  const hook = await runHook('post-helm-install', install.scripts, env, run);
  const notes = ['note' in result ? result.note : undefined, hook.note].filter(Boolean);
  return {
    ...{ ...result, ...hook, warnings: [...session.warnings, ...result.warnings] },
    ...(notes.length > 0 && { note: notes.join(' ') }),
  };
}

async function openSession(job: HelmJob, deployed: Deployment | undefined, run: Run): Promise<Session> {
  const last = deployed && { ...deployed, items: deployed.releases };
  return { ...(await openCluster(job.cluster, last, variablesOf(job), run)), job, run };
}

/** Former clusters come first, so that they are cleared even if the current one is down. */
async function destroy(job: HelmJob, deployed: Deployment, run: Run): Promise<Outcome> {
  const { former = [] } = deployed;
  const { remaining, ...cleared } = await uninstallFromFormerClusters({ job, run, former });
  if (remaining.length < former.length) await saveDeployment({ ...deployed, former: remaining }, run);
  if (deployed.releases.length === 0) return { outputs: {}, ...cleared };

  const session = await openSession(job, deployed, run);
  const { releases, warnings } = await findOwnReleases(deployed.releases, session);
  if (releases.length === 0) run.say('The grain has no release left to uninstall.');
  if (!run.dryRun) for (const release of releases) await uninstall(release, session);
  return {
    outputs: {},
    changes: [...cleared.changes, ...releases.flatMap(changesOfUninstall)],
    warnings: [...cleared.warnings, ...warnings],
  };
}
