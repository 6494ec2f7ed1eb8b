import { openCluster } from '../cluster/open.ts';
import { runHook } from '../sdk/hook.ts';
import type { Outcome } from '../sdk/kind.ts';
import type { Run } from '../sdk/run.ts';
import { changesOfUninstall } from './changes.ts';
import { deploy } from './deploy.ts';
import { checkDrift, preview } from './dry-run.ts';
import type { Session } from './helm.ts';
import type { HelmJob } from './job.ts';
import { type Deployment, readDeployment } from './record.ts';
import { defaultReleaseName } from './release-name.ts';
import { findOwnReleases, uninstall } from './remove.ts';

export async function execute(job: HelmJob, run: Run): Promise<Outcome> {
  const { install } = job;
  const deployed = readDeployment(run);
  if (!install) {
    if (deployed) return destroy(deployed, await openSession(job, deployed, run));
    run.say('Nothing was installed, so there is nothing to uninstall.');
    return { outputs: {}, changes: [], warnings: [] };
  }
  const session = await openSession(job, deployed, run);
  const { cluster } = session;
  const result = await (run.dryRun === 'drift_check' && deployed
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
    ...{ ...result, ...hook, warnings: [...cluster.warnings, ...result.warnings] },
    ...(notes.length > 0 && { note: notes.join(' ') }),
  };
}

async function openSession(job: HelmJob, deployed: Deployment | undefined, run: Run): Promise<Session> {
  const cluster = await openCluster(
    job.cluster,
    deployed?.cluster,
    { ...job.env, HELM_DRIVER: 'secret' },
    run,
  );
  return { job, cluster, run };
}

async function destroy(deployed: Deployment, session: Session): Promise<Outcome> {
  const { releases, warnings } = await findOwnReleases(deployed.releases, session);
  if (releases.length === 0) session.run.say('The grain has no release left to uninstall.');
  if (!session.run.dryRun) for (const release of releases) await uninstall(release, session);
  return { outputs: {}, changes: releases.flatMap(changesOfUninstall), warnings };
}
