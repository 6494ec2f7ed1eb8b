import { type Problem, Refusal } from '../../problem.ts';
import type { EnvChanges } from '../sdk/commands.ts';
import type { Run } from '../sdk/run.ts';
import {
  type Cluster,
  type ClusterRecord,
  connect,
  isAdmitted,
  isProvablyOther,
  isSameCluster,
  requireAdmitted,
  serverOf,
} from './connect.ts';
import { findCluster, type FoundCluster } from './find.ts';
import type { Placement } from './former.ts';
import { checkNamespace, refuseAgentNamespace } from './namespace.ts';
import type { ClusterChoice } from './spec.ts';

export interface OpenedCluster<Item> {
  cluster: Cluster;
  /** What earlier deploys may have left in this cluster. */
  recorded: Item[];
  /** What they may have left in other clusters. A kind saves it with every record. */
  former: Placement<Item>[];
  /** For the outcome. */
  warnings: Problem[];
}

/**
 * Connects to the grain's cluster. While the cluster of the `last` deploy has items, a teardown and a drift check go
 * there, whatever the grain names now, and a deploy to another is refused unless that cluster seems to be replaced.
 */
export async function openCluster<Item>(
  choice: ClusterChoice,
  last: (Placement<Item> & { former?: Placement<Item>[] }) | undefined,
  env: EnvChanges,
  run: Run,
): Promise<OpenedCluster<Item>> {
  const deployed = last?.items.length ? { cluster: last.cluster, items: last.items } : undefined;
  const former = last?.former ?? [];
  const followsRecord = deployed && (run.phase === 'destroy' || run.dryRun === 'drift_check');

  function open(found: FoundCluster): Promise<Cluster> {
    const defaultNamespace = last?.cluster.defaultNamespace ?? found.connection.namespace ?? 'default';
    return connect(
      { ...found, defaultNamespace },
      checkNamespace(choice.namespace ?? defaultNamespace),
      env,
      run,
    );
  }

  const current = await findCluster(choice, env, run).then(open, (error: unknown) => {
    if (followsRecord && error instanceof Refusal) return undefined;
    throw error;
  });
  if (followsRecord) {
    const rest = { recorded: deployed.items, former, warnings: [] };
    if (current && isSameCluster(current.record, deployed.cluster) && isAdmitted(current))
      return { cluster: current, ...rest };
    run.say(`Using the kubeconfig of the grain's last deploy, for ${serverOf(deployed.cluster)}`);
    return { cluster: requireAdmitted(await open(deployed.cluster)), ...rest };
  }
  if (!current) throw new Error('a deploy has no cluster');
  refuseAgentNamespace(current.namespace, current.record.agentNamespace);

  const warnings: Problem[] = [];
  if (deployed && !isSameCluster(current.record, deployed.cluster)) {
    const moved = `The grain was deployed to the cluster at ${serverOf(deployed.cluster)}, and now names another at ${serverOf(current.record)}.`;
    // An earlier grain that replaces its cluster gives a new kubeconfig.
    if (!choice.connection || !seemsReplaced(deployed.cluster, await open(deployed.cluster))) {
      throw new Refusal('invalid', {
        code: 'cluster_changed',
        message: moved,
        hint: 'Point it at the first cluster again. To move it, remove the grain in one update and add it back in the next.',
      });
    }
    const message = `${moved} The first no longer answers at its address, so the grain moves to the second.`;
    warnings.push({ code: 'cluster_replaced', message });
  }
  const placements = deployed ? [...former, deployed] : former;
  return { cluster: requireAdmitted(current), ...splitPlacements(placements, current.record), warnings };
}

/** It may only be down, so what the grain has there stays on record. */
function seemsReplaced(before: ClusterRecord, { record, probe }: Cluster): boolean {
  return isProvablyOther(before, record) || /no such host|connection refused|was refused/.test(probe.stderr);
}

/** A grain that returns to a former cluster takes up what it left there. */
function splitPlacements<Item>(
  placements: Placement<Item>[],
  current: ClusterRecord,
): Pick<OpenedCluster<Item>, 'recorded' | 'former'> {
  const here = placements.filter(({ cluster }) => isSameCluster(cluster, current));
  const distinct = new Map(here.flatMap(({ items }) => items).map((item) => [JSON.stringify(item), item]));
  return { recorded: [...distinct.values()], former: placements.filter((each) => !here.includes(each)) };
}
