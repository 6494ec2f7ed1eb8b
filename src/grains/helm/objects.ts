import { isJsonObject, type Json, mapOf } from '../../json.ts';
import type { Change } from '../../protocol/messages.ts';
import { objectsPrinted } from '../cluster/calls.ts';
import { type Client, kubectlFailed } from '../cluster/kubectl.ts';
import {
  type KubernetesObject,
  mapAt,
  objectSchema,
  referenceTo,
  stubOf,
  titleOf,
  typeOf,
} from '../cluster/objects.ts';
import { parseDocuments } from '../cluster/parse.ts';
import type { ReleaseName } from './releases.ts';

/** The objects of a manifest, with the namespace and the marks that Helm gives each as it applies them. */
export function objectsOf(manifest: string, release: ReleaseName): KubernetesObject[] {
  return [...parseDocuments(manifest, `The release "${release.name}"`)]
    .flatMap(({ data }) => objectsIn(withoutNulls(data)))
    .map(({ metadata, ...rest }) => ({
      ...rest,
      metadata: {
        ...{ ...metadata, namespace: [metadata.namespace, release.namespace].find(Boolean) },
        labels: { ...metadata.labels, 'app.kubernetes.io/managed-by': 'Helm' },
        annotations: { ...metadata.annotations, ...marksOf(release) },
      },
    }));
}

/** Those that exist, as the cluster has them. The definition of a kind may have been deleted, and its objects with it. */
export async function readObjects(
  objects: KubernetesObject[],
  { kubectl }: Client,
): Promise<KubernetesObject[]> {
  if (objects.length === 0) return [];
  const reply = await kubectl(
    ['get', '--ignore-not-found', '--output=json'],
    objects.map(referenceTo).map(stubOf),
  );
  const errors = reply.stderr.split('\n').filter((line) => /^error|no matches for kind/i.test(line));
  const isExcused = errors.length > 0 && errors.every((line) => line.includes('no matches for kind'));
  if (reply.exitCode !== 0 && !isExcused) throw kubectlFailed("read the release's objects", reply);
  return objectsPrinted(reply);
}

/** The cluster drops the namespace of an object whose kind has none. */
export function findObject(
  among: KubernetesObject[],
  wanted: KubernetesObject,
): KubernetesObject | undefined {
  const { name, namespace } = wanted.metadata;
  return among.find(
    (other) =>
      other.metadata.name === name &&
      typeOf(other) === typeOf(wanted) &&
      (!other.metadata.namespace || !namespace || other.metadata.namespace === namespace),
  );
}

/** It leaves out the release's own namespace, since a manifest does not say which kinds have one. */
export function changeTo(
  object: KubernetesObject,
  release: ReleaseName,
  summary: string,
  diff?: string,
): Change {
  const { namespace, ...reference } = referenceTo(object);
  const target = titleOf(namespace === release.namespace ? reference : object);
  return { target, summary, ...(diff !== undefined && { diff }) };
}

export function belongsTo({ metadata }: KubernetesObject, release: ReleaseName): boolean {
  return Object.entries(marksOf(release)).every(([key, value]) => metadata.annotations?.[key] === value);
}

export function isKept({ metadata }: KubernetesObject): boolean {
  return metadata.annotations?.['helm.sh/resource-policy'] === 'keep';
}

function marksOf({ name, namespace }: ReleaseName): Record<string, string> {
  return { 'meta.helm.sh/release-name': name, 'meta.helm.sh/release-namespace': namespace };
}

function objectsIn(document: Json): KubernetesObject[] {
  const { kind, items } = mapAt(document);
  if (typeof kind === 'string' && kind.endsWith('List') && Array.isArray(items))
    return items.flatMap(objectsIn);
  return objectSchema.array().safeParse([document]).data ?? [];
}

/** Templates leave keys with nothing under them, which Kubernetes takes as absent. */
function withoutNulls(value: Json): Json {
  if (Array.isArray(value)) return value.map(withoutNulls);
  if (!isJsonObject(value)) return value;
  return mapOf(
    Object.entries(value).flatMap(([key, item]) =>
      item === null ? [] : [[key, withoutNulls(item)] as const],
    ),
  );
}
