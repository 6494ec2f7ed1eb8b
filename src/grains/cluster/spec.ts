import { z } from 'zod';
import { type Entry, jsonSchema, textSchema } from '../../blueprint/fields.ts';
import type { Renderer } from '../../blueprint/renderer.ts';
import { asText } from '../../json-text.ts';
import { Refusal } from '../../problem.ts';
import { envVarsOf } from '../sdk/env-vars.ts';
import { type Connection, readConnection, restrictConnection } from './connection.ts';
import { checkNamespace } from './namespace.ts';

const permissionsSchema = z.strictObject({
  'secret-name': textSchema,
  'secret-namespace': textSchema.optional(),
  'destination-context-name': textSchema.optional(),
});

/** The keys of every kind that deploys to a cluster. Such a kind also sets `readsPermissions`. */
export const clusterSchema = z.strictObject({
  kubeconfig: jsonSchema.optional(),
  namespace: textSchema.optional(),
  'target-namespace': textSchema.optional(),
  agent: z.object({ kubernetes: z.object({ permissions: permissionsSchema }) }).optional(),
});

export type ClusterSpec = z.infer<typeof clusterSchema>;

/** What a grain's own keys say of its cluster. It is part of a job, and so stored data. */
export interface ClusterChoice {
  connection?: Connection;
  secret?: { name: string; namespace?: string; context?: string };
  namespace?: string;
}

export function prepareCluster(spec: ClusterSpec, render: Renderer): ClusterChoice {
  const permissions = spec.agent?.kubernetes.permissions;
  const namespace = [spec['target-namespace'], spec.namespace]
    .map((template = '') => prepareNamespace(template, render))
    .find(Boolean);
  return {
    ...(spec.kubeconfig != null && { connection: prepareConnection(spec.kubeconfig, render) }),
    ...(permissions && { secret: prepareSecret(permissions, render) }),
    ...(namespace !== undefined && { namespace }),
  };
}

/** A grain's `env-vars`, which may not choose its cluster. */
export function prepareClusterEnv(entries: Entry[], render: Renderer): Record<string, string> {
  const rendered = render.entries(entries);
  for (const { name, suppliedName } of rendered) {
    if (/^(KUBECONFIG|KUBERNETES_MASTER|HELM_KUBE\w+)$/.test(name)) {
      throw new Refusal('invalid', {
        code: 'invalid_env_var',
        message: `"${name}" under env-vars cannot choose the grain's cluster.`,
        hint: 'List a credential of type kubernetes under "authentication", or give the text under "kubeconfig".',
        path: 'env-vars',
      });
    }
    if (suppliedName && /^(KUBECTL_|KUBERC|KUBECACHE|KUBERNETES_|HELM_)/.test(name)) {
      throw new Refusal('invalid', {
        code: 'unsafe_value',
        message: `A supplied value names the environment variable "${name}", which changes how kubectl or Helm runs.`,
        hint: "Remove it from the value. Only the blueprint's author can set it, by naming it under env-vars.",
        path: 'env-vars',
      });
    }
  }
  return envVarsOf(rendered);
}

function prepareNamespace(template: string, render: Renderer): string {
  const name = render.text(template).trim();
  return name !== '' && render.knows(template) ? checkNamespace(name) : name;
}

/** An empty one is refused, because falling back would deploy to another cluster. */
function prepareConnection(
  node: NonNullable<ClusterSpec['kubeconfig']>,
  render: Renderer,
): Connection | undefined {
  const { data, fromMember } = render.value(node);
  if (!render.knows(node)) return undefined;
  const connection = readConnection(asText(data), 'The grain\'s "kubeconfig"');
  return fromMember ? restrictConnection(connection) : connection;
}

function prepareSecret(
  permissions: z.infer<typeof permissionsSchema>,
  render: Renderer,
): ClusterChoice['secret'] {
  const path = 'agent.kubernetes.permissions';
  function read(key: keyof typeof permissions): string | undefined {
    const { data, fromMember } = render.value(permissions[key] ?? '');
    if (!fromMember) return asText(data).trim() || undefined;
    throw new Refusal('invalid', {
      code: 'unsafe_value',
      message: `"${key}" holds text from a Space Member, who may not choose which kubeconfig the agent uses.`,
      hint: 'The author of the blueprint can permit a value by listing it in the input\'s "allowed-values".',
      path,
    });
  }
  const [name = '', namespace, context] = [
    read('secret-name'),
    read('secret-namespace'),
    read('destination-context-name'),
  ];
  if (!render.knows({ ...permissions })) return undefined;
  if (!/^[a-z\d][a-z\d.-]{0,252}$/.test(name)) {
    const message = `"secret-name" gives "${name}", which is not the name of a Secret.`;
    throw new Refusal('invalid', { code: 'invalid_value', message, path });
  }
  return { name, namespace: namespace && checkNamespace(namespace), context };
}
