import type { Asset, AssetInput } from '../sdk/discovery.ts';

/** The inputs by which a generated blueprint chooses its cluster and its namespace. */
export function clusterWiring(): NonNullable<Asset['wiring']> {
  const optional = (name: string, description: string): AssetInput => ({
    ...{ name, description, type: 'string', sensitive: false },
    fallback: 'unset',
  });
  const cluster = optional(
    'cluster',
    "A credential of type kubernetes. Leave it empty for the agent's own cluster.",
  );
  const namespace = optional('namespace', "Leave it empty for the namespace of the credential's context.");
  return {
    inputs: [cluster, namespace],
    spec: (templateOf) => ({
      authentication: [templateOf(cluster)],
      'target-namespace': templateOf(namespace),
    }),
  };
}
