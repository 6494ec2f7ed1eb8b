import type { Change } from '../../protocol/messages.ts';
import { compare } from '../cluster/compare.ts';
import {
  isContainer,
  isNamespace,
  keyOf,
  type KubernetesObject,
  titleOf,
  typeOf,
} from '../cluster/objects.ts';
import { applyObjects } from './calls.ts';
import type { PlannedObject } from './plan.ts';
import type { Session } from './session.ts';
import { definedBy } from './types.ts';

/** What applying the objects would change, as the server's own dry run tells it. */
export async function findChanges(
  planned: PlannedObject[],
  { cluster, owner, run }: Session,
): Promise<Change[]> {
  // A conflict, which would fail a deploy, is one more change to a drift check.
  const forces = ({ state }: PlannedObject): boolean => state === 'own' || run.dryRun === 'drift_check';

  async function tryOut(items: PlannedObject[]): Promise<Map<string, KubernetesObject>> {
    const results: KubernetesObject[] = [];
    for (const isForced of [false, true]) {
      const objects = items.filter((each) => forces(each) === isForced).map(({ object }) => object);
      results.push(...(await applyObjects(cluster, owner, objects, { isForced, isDryRun: true })));
    }
    return new Map(results.map((each) => [keyOf(each), each]));
  }

  const containers = planned.filter(({ object }) => isContainer(object));
  const first = await tryOut(containers);
  const changing = containers.filter(({ object, live }) => compare(live, first.get(keyOf(object)) ?? object));
  // The server cannot try an object whose namespace or definition a real deploy would give it first.
  const waits = ({ object }: PlannedObject): boolean =>
    changing.some(({ object: container, state }) =>
      isNamespace(container)
        ? state === 'new' && container.metadata.name === object.metadata.namespace
        : definedBy(container)?.type === typeOf(object),
    );
  const rest = await tryOut(planned.filter((each) => !containers.includes(each) && !waits(each)));

  return planned.flatMap(({ object, live }) => {
    const tried = first.get(keyOf(object)) ?? rest.get(keyOf(object));
    if (!live) return compare(undefined, object) ?? [];
    if (!tried) return { target: titleOf(object), summary: 'apply under its new definition' };
    return compare(live, tried) ?? [];
  });
}
