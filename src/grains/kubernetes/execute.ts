import { openCluster } from '../cluster/open.ts';
import type { Outcome } from '../sdk/kind.ts';
import type { Run } from '../sdk/run.ts';
import { deploy } from './deploy.ts';
import { removeFromFormerClusters } from './former.ts';
import { ownerOf } from './owner.ts';
import type { KubernetesJob } from './prepare.ts';
import { leaveCluster } from './remove.ts';
import { readDeployment, saveDeployment, saveObjects } from './session.ts';

export function execute(job: KubernetesJob, run: Run): Promise<Outcome> {
  return run.phase === 'destroy' ? destroy(job, run) : deploy(job, run);
}

/** Former clusters come first, so that they are cleared even if the current one is down. */
async function destroy(job: KubernetesJob, run: Run): Promise<Outcome> {
  const deployed = readDeployment(run);
  if (!deployed) return { outputs: {}, warnings: [] };
  const { objects, former = [] } = deployed;
  const owner = ownerOf(run);
  const { remaining, ...cleared } = await removeFromFormerClusters({ run, owner, former }, job.env);
  if (remaining.length < former.length) await saveDeployment({ ...deployed, former: remaining }, run);
  if (objects.length === 0) return { outputs: {}, ...cleared };

  const { cluster } = await openCluster(job.cluster, { ...deployed, items: objects }, job.env, run);
  const session = { run, cluster, owner, former: remaining };
  const { changes, warnings } = await leaveCluster(objects, session);
  await saveObjects(session, []);
  return {
    outputs: {},
    changes: [...cleared.changes, ...changes],
    warnings: [...cleared.warnings, ...warnings],
  };
}
