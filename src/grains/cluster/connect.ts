import { z } from 'zod';
import { parseJsonText } from '../../blueprint/text-checks.ts';
import type { EnvChanges } from '../sdk/commands.ts';
import type { Run } from '../sdk/run.ts';
import type { FoundCluster } from './find.ts';
import { type Client, createClient, kubectlFailed, type Reply } from './kubectl.ts';

/** Where a grain was deployed. A kind saves it in its deployment before it changes anything. It is stored data. */
export interface ClusterRecord extends FoundCluster {
  /** The uid of the namespace kube-system, if the user may read it. It outlasts a change of address. */
  id?: string;
  /** For a grain that names no namespace. It stays that of the first deploy when a credential is edited. */
  defaultNamespace: string;
}

export interface Cluster extends Client {
  /** Also that of the kubeconfig's context, so commands need no `--namespace`. */
  namespace: string;
  record: ClusterRecord;
  /** The reply to the request for the cluster's id. */
  probe: Reply;
}

/** Does not throw for a cluster that fails to answer. The record gets the id of whichever cluster answers now. */
export async function connect(
  record: ClusterRecord,
  namespace: string,
  env: EnvChanges,
  run: Run,
): Promise<Cluster> {
  const client = await createClient(record.connection, namespace, env, run);
  const probe = await client.kubectl([
    'get',
    '--raw',
    '/api/v1/namespaces/kube-system',
    '--request-timeout=30s',
  ]);
  return { ...client, namespace, record: { ...record, id: idIn(probe) }, probe };
}

export function isSameCluster(one: ClusterRecord, other: ClusterRecord): boolean {
  return (one.id !== undefined && one.id === other.id) || addressOf(one) === addressOf(other);
}

/** A certificate or a token that stopped working is no such proof, since either may have been rotated. */
export function isProvablyOther(one: ClusterRecord, other: ClusterRecord): boolean {
  return one.id !== undefined && other.id !== undefined && one.id !== other.id;
}

/** A user who is confined to one namespace is forbidden to read kube-system. */
export function isAdmitted({ probe: { exitCode, stderr } }: Cluster): boolean {
  return exitCode === 0 || /\((Forbidden|NotFound)\)/.test(stderr);
}

export function requireAdmitted(cluster: Cluster): Cluster {
  if (isAdmitted(cluster)) return cluster;
  throw kubectlFailed(`reach the cluster at ${serverOf(cluster.record)}`, cluster.probe);
}

export function serverOf({ connection }: ClusterRecord): string {
  return connection.cluster.server;
}

/** From within, most clusters have the same address. */
function addressOf({ connection: { cluster }, agentNamespace }: ClusterRecord): string {
  const authority = agentNamespace === undefined ? '' : String(cluster['certificate-authority-data']);
  return `${cluster.server.replace(/(:443)?\/*$/, '')} ${authority}`;
}

function idIn({ stdout }: Reply): string | undefined {
  const schema = z.object({ metadata: z.object({ uid: z.string() }) });
  return schema.safeParse(parseJsonText(stdout)).data?.metadata.uid;
}
