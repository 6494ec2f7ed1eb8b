import { z } from 'zod';
import { isJsonObject, type JsonObject } from '../../json.ts';

/** Names an object. It is stored data. */
export interface Reference {
  apiVersion: string;
  kind: string;
  name: string;
  /** Absent for an object that belongs to the whole cluster. */
  namespace?: string;
  /** Set once the grain is known to have made it. */
  uid?: string;
}

const texts = z.record(z.string(), z.unknown()).nullish();

export const objectSchema = z.looseObject({
  apiVersion: z.string().min(1),
  kind: z.string().min(1),
  metadata: z.looseObject({
    name: z.string().min(1),
    namespace: z.string().nullish(),
    ...{ labels: texts, annotations: texts },
    ...{ uid: z.string().optional(), deletionTimestamp: z.string().nullish() },
    managedFields: z.array(z.looseObject({ manager: z.string().optional() })).nullish(),
  }),
});

export type KubernetesObject = z.infer<typeof objectSchema>;

export function referenceTo({
  apiVersion,
  kind,
  metadata: { name, namespace },
}: KubernetesObject): Reference {
  return { apiVersion, kind, name, ...(namespace && { namespace }) };
}

/** As little as kubectl needs to find the object. */
export function stubOf({ apiVersion, kind, name, namespace }: Reference): KubernetesObject {
  return { apiVersion, kind, metadata: { name, namespace } };
}

export function groupOf({ apiVersion }: { apiVersion: string }): string {
  return apiVersion.slice(0, Math.max(apiVersion.indexOf('/'), 0));
}

/** The same for each version of the kind. */
export function typeOf(object: { apiVersion: string; kind: string }): string {
  return `${object.kind}.${groupOf(object)}`;
}

export function keyOf(object: Reference | KubernetesObject): string {
  const reference = 'metadata' in object ? referenceTo(object) : object;
  return `${typeOf(reference)}/${reference.namespace ?? ''}/${reference.name}`;
}

/** For people: `Deployment shop/web`. */
export function titleOf(object: Reference | KubernetesObject): string {
  const { kind, namespace, name } = 'metadata' in object ? referenceTo(object) : object;
  return `${kind} ${namespace === undefined ? '' : `${namespace}/`}${name}`;
}

export function isDefinition(object: { apiVersion: string; kind: string }): boolean {
  return typeOf(object) === 'CustomResourceDefinition.apiextensions.k8s.io';
}

export function isNamespace(object: { apiVersion: string; kind: string }): boolean {
  return typeOf(object) === 'Namespace.';
}

export function isSecret(object: { apiVersion: string; kind: string }): boolean {
  return typeOf(object) === 'Secret.';
}

/** Other objects need such a one first, and go with it when it is deleted. */
export function isContainer(object: { apiVersion: string; kind: string }): boolean {
  return isDefinition(object) || isNamespace(object);
}

export function mapAt(value: unknown): JsonObject {
  return isJsonObject(value) ? value : {};
}
