import { expect } from 'vitest';
import type { Cluster } from '../../support/kubernetes/cluster.ts';
import { type ClusterGrain, createClusterGrain } from '../../support/kubernetes/grain.ts';
import { startRelay } from '../../support/kubernetes/relay.ts';

export const REPLACED = { code: 'cluster_replaced' };

/**
 * Lets one control plane play several clusters for a grain that makes the ConfigMap `web`. Each has its own address and
 * namespace, and a user who may not read the id that would give it away.
 */
export async function createStandIn(cluster: Cluster, spec: object, sharedNamespace?: string) {
  const relay = await startRelay(cluster);
  const namespace = sharedNamespace ?? (await cluster.newNamespace());
  const token = await cluster.newToken(namespace);
  const kubeconfig = cluster.kubeconfigText({ server: relay.url, user: { token } });
  return {
    ...{ ...relay, namespace, token },
    named: { spec: { ...spec, kubeconfig, namespace }, run: { credentials: [] } },
    warning: {
      code: 'left_in_former_cluster',
      message: expect.stringMatching(`${relay.url} may still have: \\w+ ${namespace}/web\\.`),
    },
    uids: async () =>
      (await cluster.list(`/api/v1/namespaces/${namespace}/configmaps`)).map(({ metadata }) => metadata.uid),
  };
}

/** Moves a grain among clusters that go down and come back. */
export async function expectFormerClustersCleared(cluster: Cluster, definition: ClusterGrain) {
  const create = (namespace?: string) => createStandIn(cluster, definition.spec, namespace);
  const [a, b, c] = await Promise.all([create(), create(), create()]);
  const aliasOfA = await create(a.namespace);
  const grain = await createClusterGrain(cluster, definition);
  await grain.deploy(a.named);
  const original = await a.uids();
  expect(original).toHaveLength(1);

  await a.close();
  expect((await grain.deploy({ ...b.named, diesAfterSave: true })).error).toBeDefined();
  await b.close();
  const second = await grain.deploy(c.named);
  expect(second.warnings).toMatchObject([REPLACED, a.warning, b.warning]);
  expect(second.secrets).toEqual(expect.arrayContaining([a.token, b.token]));

  await c.close();
  await grain.deploy({ ...aliasOfA.named, diesAfterSave: true });
  await Promise.all([a.open(), c.open()]);
  const changes = [{ summary: 'delete', target: expect.stringContaining(`web at ${c.url}`) }];
  expect(await grain.checkDrift(aliasOfA.named)).toMatchObject({ changes: [], warnings: [] });
  expect((await grain.preview(aliasOfA.named)).changes).toMatchObject(changes);
  expect(await c.uids()).toHaveLength(1);

  // One former cluster is the current one at another address, so its object stays.
  expect(await grain.deploy(aliasOfA.named)).toMatchObject({ changes, warnings: [b.warning] });
  expect([await a.uids(), await c.uids()]).toEqual([original, []]);

  await Promise.all([a.close(), c.close()]);
  const ended = await grain.destroy(aliasOfA.named);
  expect([ended.error, ended.warnings, await a.uids()]).toMatchObject([undefined, [b.warning], []]);
}
