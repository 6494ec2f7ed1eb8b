import { clearFormerClusters, type Placement, type Removed } from '../cluster/former.ts';
import { type KubernetesObject, type Reference, titleOf } from '../cluster/objects.ts';
import type { EnvChanges } from '../sdk/commands.ts';
import { leaveCluster } from './remove.ts';
import type { Session } from './session.ts';

/** `spared` are the grain's objects in its current cluster. */
export function removeFromFormerClusters(
  { run, owner, former }: Omit<Session, 'cluster'>,
  env: EnvChanges,
  spared: KubernetesObject[] = [],
): Promise<Removed & { remaining: Placement<Reference>[] }> {
  return clearFormerClusters(
    former,
    {
      titleOf,
      remove: (objects, cluster) => leaveCluster(objects, { run, owner, cluster, former: [] }, spared),
    },
    env,
    run,
  );
}
