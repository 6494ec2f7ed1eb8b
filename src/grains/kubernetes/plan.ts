import { Refusal } from '../../problem.ts';
import type { Cluster } from '../cluster/connect.ts';
import { hintAt } from '../cluster/hints.ts';
import { checkNamespace, refuseAgentNamespace } from '../cluster/namespace.ts';
import {
  isNamespace,
  keyOf,
  type KubernetesObject,
  type Reference,
  titleOf,
  typeOf,
} from '../cluster/objects.ts';
import { tagsAsMetadata } from '../cluster/tags.ts';
import type { LiveObjects } from './calls.ts';
import { isMadeBy, OWNER, type Owner, refuseIfOwnedElsewhere } from './owner.ts';
import { definedBy, type ServedTypes } from './types.ts';

export interface PlannedObject {
  /** As it is to be applied. */
  object: KubernetesObject;
  /** `shared` was there before the grain, which sets its fields in it and never deletes it. */
  state: 'new' | 'own' | 'shared';
  live?: KubernetesObject;
}

/** Gives each object the namespace that it will have, or none. Pure. */
export function placeObjects(
  objects: KubernetesObject[],
  types: ServedTypes,
  { namespace: fallback, record }: Pick<Cluster, 'namespace' | 'record'>,
): KubernetesObject[] {
  const defined = new Map(objects.flatMap((each) => definedBy(each) ?? []).map((each) => [each.type, each]));
  const keys = new Set<string>();
  return objects.map((object) => {
    const type = types.get(typeOf(object)) ?? defined.get(typeOf(object));
    if (!type) {
      const message = `The cluster has no kind "${object.kind}" in "${object.apiVersion}".`;
      throw new Refusal('invalid', {
        code: 'unknown_object_kind',
        message,
        hint: hintAt('no matches for kind'),
      });
    }
    const named = [object.metadata.namespace].find(Boolean) ?? fallback;
    const namespace = type.isNamespaced ? checkNamespace(named) : undefined;
    refuseAgentNamespace(
      isNamespace(object) ? object.metadata.name : (namespace ?? ''),
      record.agentNamespace,
    );
    const placed = { ...object, metadata: { ...object.metadata, namespace } };
    if (keys.has(keyOf(placed))) {
      const message = `The manifests define the ${titleOf(placed)} twice.`;
      throw new Refusal('invalid', { code: 'duplicate_object', message, hint: 'Keep one of them.' });
    }
    keys.add(keyOf(placed));
    return placed;
  });
}

/** Decides whose each object is, and marks the grain's own. Throws if one is another grain's. Pure. */
export function planObjects(
  objects: KubernetesObject[],
  found: { live: LiveObjects; recorded: Reference[] },
  owner: Owner,
  tagsOf: (kind: string) => ReadonlyMap<string, string>,
): PlannedObject[] {
  const recorded = new Map(found.recorded.map((each) => [keyOf(each), each]));
  return objects.map((object) => {
    const live = found.live.get(keyOf(object));
    if (live) refuseIfOwnedElsewhere(owner, live);
    const { metadata } = object;
    // A manifest that was exported from another environment names that one.
    const written = Object.fromEntries(
      Object.entries(metadata.annotations ?? {}).filter(([name]) => name !== OWNER),
    );
    if (live && !isMadeBy(owner, live, recorded.get(keyOf(object))))
      return {
        state: 'shared',
        live,
        object: { ...object, metadata: { ...metadata, annotations: written } },
      };
    const tags = tagsAsMetadata(tagsOf(object.kind));
    const labels = { ...tags.labels, ...metadata.labels };
    const annotations = { ...written, ...tags.annotations, [OWNER]: owner.name };
    return {
      state: live ? 'own' : 'new',
      live,
      object: { ...object, metadata: { ...metadata, labels, annotations } },
    };
  });
}
