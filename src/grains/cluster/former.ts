import { type Problem, problemOf, Refusal } from '../../problem.ts';
import type { Change } from '../../protocol/messages.ts';
import type { EnvChanges } from '../sdk/commands.ts';
import type { Run } from '../sdk/run.ts';
import {
  type Cluster,
  type ClusterRecord,
  connect,
  isProvablyOther,
  requireAdmitted,
  serverOf,
} from './connect.ts';

/** The releases or objects that a grain may have in one cluster. It is stored data. */
export interface Placement<Item> {
  cluster: ClusterRecord;
  items: Item[];
}

export interface Removed {
  changes: Change[];
  warnings: Problem[];
}

interface Remover<Item> {
  titleOf: (item: Item) => string;
  /**
   * In a dry run it only lists the changes. It must spare, by uid, what the grain has in its current cluster: without
   * an id, a former cluster may be the current one at another address.
   */
  remove: (items: Item[], cluster: Cluster) => Promise<Removed>;
}

/** Removes what a grain left in clusters that it has moved from. Gives those that remain, with a warning for each. */
export async function clearFormerClusters<Item>(
  former: Placement<Item>[],
  { titleOf, remove }: Remover<Item>,
  env: EnvChanges,
  run: Run,
): Promise<Removed & { remaining: Placement<Item>[] }> {
  const result = { changes: [] as Change[], warnings: [] as Problem[], remaining: [] as Placement<Item>[] };
  if (run.dryRun === 'drift_check') return { ...result, remaining: former };
  for (const { cluster: record, items } of former) {
    const server = serverOf(record);
    run.say(`Looking for what the grain left in its former cluster at ${server}`);
    let hasAnswered = false;
    try {
      const cluster = requireAdmitted(await connect(record, record.defaultNamespace, env, run));
      hasAnswered = true;
      if (isProvablyOther(record, cluster.record)) {
        run.say(`Another cluster now answers at ${server}, so there is nothing to remove.`);
        continue;
      }
      const { changes, warnings } = await remove(items, cluster);
      result.changes.push(...changes.map((each) => ({ ...each, target: `${each.target} at ${server}` })));
      result.warnings.push(
        ...warnings.map((each) => ({ ...each, message: `At ${server}: ${each.message}` })),
      );
    } catch (error) {
      // That cluster is still there, and a teardown that succeeded would never try it again.
      if (!(error instanceof Refusal) || (hasAnswered && run.phase === 'destroy')) throw error;
      result.remaining.push({ cluster: record, items });
      result.warnings.push({
        code: 'left_in_former_cluster',
        message: `The grain's former cluster at ${server} may still have: ${items.map(titleOf).join(', ')}. ${problemOf(error).message}`,
        hint:
          run.phase === 'destroy'
            ? 'Grainyard does not try again after the teardown. If that cluster still exists, remove them by hand.'
            : 'Grainyard tries again at each deploy and at teardown. If that cluster was deleted, nothing is left.',
      });
    }
  }
  return result;
}
