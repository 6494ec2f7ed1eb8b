import type { Json } from '../../json.ts';
import type { Reference } from '../cluster/objects.ts';
import type { Cluster, ClusterRecord } from '../cluster/open.ts';
import type { Run } from '../sdk/run.ts';
import type { Owner } from './owner.ts';

/** What a grain's deploys may have left in a cluster. It is stored data. */
export interface Deployment {
  cluster: ClusterRecord;
  /** Each is listed before it is applied, and until it is removed. */
  objects: Reference[];
  /** Those of the last deploy, which a drift check compares with. */
  tags: [name: string, value: string][];
}

export interface Session {
  run: Run;
  cluster: Cluster;
  owner: Owner;
}

/** Undefined for a grain that has nothing in any cluster. */
export function readDeployment({ deployment }: Run): Deployment | undefined {
  const record = deployment as Deployment | undefined;
  return record?.objects.length ? record : undefined;
}

export function saveObjects({ run, cluster }: Session, objects: Reference[]): Promise<void> {
  const record: Deployment = { cluster: cluster.record, objects, tags: [...run.tags] };
  return run.saveDeployment(record as unknown as Json);
}
