import type { Change } from '../../protocol/messages.ts';
import { compare } from '../cluster/compare.ts';
import { isContainer, keyOf, type KubernetesObject, titleOf } from '../cluster/objects.ts';
import { applyObjects } from './calls.ts';
import type { PlannedObject } from './plan.ts';
import type { Session } from './session.ts';
import { waitForDefinitions } from './types.ts';

/** Applies namespaces and definitions, and then the rest. Each object joins `applied`, and each change `changes`. */
export async function applyAll(
  planned: PlannedObject[],
  { applied, changes }: { applied: KubernetesObject[]; changes: Change[] },
  { cluster, owner, run }: Session,
): Promise<void> {
  const before = new Map(planned.map(({ object, live }) => [keyOf(object), live]));
  for (const isFirst of [true, false]) {
    const stage = planned.filter(({ object }) => isContainer(object) === isFirst);
    // Only what the grain has made is forced. Anything else may have become someone else's since it was read.
    for (const isForced of [false, true]) {
      const objects = stage.filter(({ state }) => (state === 'own') === isForced).map(({ object }) => object);
      for (const object of await applyObjects(cluster, owner, objects, { isForced })) {
        const summary = compare(before.get(keyOf(object)), object)?.summary;
        run.say(`${titleOf(object)}: ${summary === undefined ? 'unchanged' : `${summary}d`}`);
        applied.push(object);
        if (summary !== undefined) changes.push({ target: titleOf(object), summary });
      }
    }
    await waitForDefinitions(
      cluster,
      stage.map(({ object }) => object),
    );
  }
}
