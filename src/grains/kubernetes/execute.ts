import { openCluster } from '../cluster/open.ts';
import type { Outcome } from '../sdk/kind.ts';
import type { Run } from '../sdk/run.ts';
import { deploy } from './deploy.ts';
import { ownerOf } from './owner.ts';
import type { KubernetesJob } from './prepare.ts';
import { disown, removeObjects } from './remove.ts';
import { readDeployment, saveObjects } from './session.ts';
import { listTypes } from './types.ts';

export function execute(job: KubernetesJob, run: Run): Promise<Outcome> {
  return run.phase === 'destroy' ? destroy(job, run) : deploy(job, run);
}

async function destroy(job: KubernetesJob, run: Run): Promise<Outcome> {
  const deployed = readDeployment(run);
  if (!deployed) return { outputs: {}, warnings: [] };
  const cluster = await openCluster(job.cluster, deployed.cluster, job.env, run);
  const session = { run, cluster, owner: ownerOf(run) };
  const types = await listTypes(cluster, deployed.objects);
  const { changes, warnings, kept } = await removeObjects(deployed.objects, types, session);
  if (!run.dryRun) await disown(cluster, kept);
  await saveObjects(session, []);
  return { outputs: {}, changes, warnings };
}
