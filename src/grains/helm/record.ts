import type { Json } from '../../json.ts';
import type { ClusterRecord } from '../cluster/connect.ts';
import type { Placement } from '../cluster/former.ts';
import type { Run } from '../sdk/run.ts';
import type { ReleaseName } from './releases.ts';

/** What a grain's deploys resolved to. It is stored data. */
export interface Deployment {
  cluster: ClusterRecord;
  /** The current one last. An earlier name stays until its release is uninstalled. */
  releases: ReleaseName[];
  /** The releases that may be left in clusters that the grain has moved from. */
  former?: Placement<ReleaseName>[];
  /** Helm's number for the last deploy that succeeded. */
  revision?: number;
  /** The version that a published chart was found at, and what had been asked for. */
  pin?: { wanted: string; version: string };
}

/** Undefined unless the grain may have a release in some cluster. */
export function readDeployment(run: Run): Deployment | undefined {
  const deployment = run.deployment as Deployment | undefined;
  return deployment?.releases.length || deployment?.former?.length ? deployment : undefined;
}

export function saveDeployment(deployment: Deployment, run: Run): Promise<void> {
  return run.saveDeployment(deployment as unknown as Json);
}
