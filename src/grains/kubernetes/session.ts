import type { Json } from '../../json.ts';
import type { Cluster, ClusterRecord } from '../cluster/connect.ts';
import type { Placement } from '../cluster/former.ts';
import type { Reference } from '../cluster/objects.ts';
import type { Run } from '../sdk/run.ts';
import type { Owner } from './owner.ts';

/** What a grain's deploys may have left in a cluster. It is stored data. */
export interface Deployment {
  cluster: ClusterRecord;
  /** Each is listed before it is applied, and until it is removed. */
  objects: Reference[];
  /** The objects that may be left in clusters that the grain has moved from. */
  former?: Placement<Reference>[];
  /** Those of the last deploy, which a drift check compares with. */
  tags: [name: string, value: string][];
}

export interface Session {
  run: Run;
  cluster: Cluster;
  owner: Owner;
  former: Placement<Reference>[];
}

/** Undefined for a grain that has nothing in any cluster. */
export function readDeployment({ deployment }: Run): Deployment | undefined {
  const record = deployment as Deployment | undefined;
  return record?.objects.length || record?.former?.length ? record : undefined;
}

export function saveObjects({ run, cluster, former }: Session, objects: Reference[]): Promise<void> {
  return saveDeployment({ cluster: cluster.record, objects, former, tags: [...run.tags] }, run);
}

export function saveDeployment(deployment: Deployment, run: Run): Promise<void> {
  return run.saveDeployment(deployment as unknown as Json);
}
