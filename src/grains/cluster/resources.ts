import { asText } from '../../json-text.ts';
import type { Json } from '../../json.ts';
import type { Resource } from '../../protocol/messages.ts';
import { type KubernetesObject, mapAt } from './objects.ts';

/** What people look for, by where objects keep it. None of it is a Secret's data. */
const ATTRIBUTES = {
  apiVersion: ['apiVersion'],
  name: ['metadata.name'],
  namespace: ['metadata.namespace'],
  uid: ['metadata.uid'],
  type: ['type', 'spec.type'],
  replicas: ['spec.replicas'],
  images: ['spec', 'spec.template.spec', 'spec.jobTemplate.spec.template.spec'].map(
    (pod) => `${pod}.containers.image`,
  ),
  clusterIP: ['spec.clusterIP'],
  ports: ['spec.ports.port'],
  hosts: ['spec.rules.host'],
  addresses: ['status.loadBalancer.ingress.ip', 'status.loadBalancer.ingress.hostname'],
};

export function asResource(object: KubernetesObject): Resource {
  const { namespace, name } = object.metadata;
  const attributes = Object.entries(ATTRIBUTES).flatMap(([attribute, paths]) => {
    const values = paths.flatMap((path) => valuesAt(object as Json, path.split('.')));
    return values.length > 0 ? { name: attribute, value: values.map(asText).join(', ') } : [];
  });
  return { name: [object.kind, namespace, name].filter(Boolean).join('/'), type: object.kind, attributes };
}

function valuesAt(value: Json | undefined, [key, ...rest]: string[]): Json[] {
  if (value === undefined) return [];
  if (key === undefined) return [value];
  return [value].flat().flatMap((item) => valuesAt(mapAt(item)[key], rest));
}
