import { z } from 'zod';
import { parseJsonText } from '../../blueprint/text-checks.ts';
import { type Problem, Refusal } from '../../problem.ts';
import type { EnvChanges } from '../sdk/commands.ts';
import type { Run } from '../sdk/run.ts';
import { findCluster, type FoundCluster } from './find.ts';
import { type Client, createClient, kubectlFailed, type Reply } from './kubectl.ts';
import { checkNamespace, refuseAgentNamespace } from './namespace.ts';
import type { ClusterChoice } from './spec.ts';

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
  /** For the outcome. */
  warnings: Problem[];
}

/**
 * Connects to the grain's cluster. Pass `deployed` while the grain may have something there. A teardown and a drift
 * check then go to that cluster, whatever the grain names now, and a deploy to another is refused.
 */
export async function openCluster(
  choice: ClusterChoice,
  deployed: ClusterRecord | undefined,
  env: EnvChanges,
  run: Run,
): Promise<Cluster> {
  const followsRecord = deployed && (run.phase === 'destroy' || run.dryRun === 'drift_check');

  async function connect(found: FoundCluster): Promise<Cluster & { probe: Reply }> {
    const defaultNamespace = deployed?.defaultNamespace ?? found.connection.namespace ?? 'default';
    const namespace = checkNamespace(choice.namespace ?? defaultNamespace);
    const client = await createClient(found.connection, namespace, env, run);
    const probe = await client.kubectl([
      'get',
      '--raw',
      '/api/v1/namespaces/kube-system',
      '--request-timeout=30s',
    ]);
    const record = { ...found, id: idIn(probe), defaultNamespace };
    return { ...client, namespace, record, warnings: [], probe };
  }

  const current = await findCluster(choice, env, run).then(connect, (error: unknown) => {
    if (followsRecord && error instanceof Refusal) return undefined;
    throw error;
  });
  if (followsRecord) {
    if (current && isSameCluster(current.record, deployed) && isAdmitted(current.probe)) return current;
    run.say(`Using the kubeconfig of the grain's last deploy, for ${deployed.connection.cluster.server}`);
    return requireAdmitted(await connect(deployed));
  }
  if (!current) throw new Error('a deploy has no cluster');
  refuseAgentNamespace(current.namespace, current.record.agentNamespace);
  if (!deployed || isSameCluster(current.record, deployed)) return requireAdmitted(current);

  const [before, now] = [deployed, current.record].map(({ connection }) => connection.cluster.server);
  const moved = `The grain was deployed to the cluster at ${String(before)}, and now names another at ${String(now)}.`;
  // An earlier grain that replaces its cluster gives a new kubeconfig, and the old cluster is gone.
  if (choice.connection && isGone((await connect(deployed)).probe)) {
    const message = `${moved} The first is no longer there, so nothing was removed from it.`;
    return { ...requireAdmitted(current), warnings: [{ code: 'cluster_replaced', message }] };
  }
  throw new Refusal('invalid', {
    code: 'cluster_changed',
    message: moved,
    hint: 'Point it at the first cluster again. To move it, remove the grain in one update and add it back in the next.',
  });
}

function isSameCluster(one: ClusterRecord, other: ClusterRecord): boolean {
  return (one.id !== undefined && one.id === other.id) || addressOf(one) === addressOf(other);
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

/** A user who is confined to one namespace is forbidden to read kube-system. */
function isAdmitted({ exitCode, stderr }: Reply): boolean {
  return exitCode === 0 || /\((Forbidden|NotFound)\)/.test(stderr);
}

function isGone({ stderr }: Reply): boolean {
  return /no such host|connection refused|was refused/.test(stderr);
}

function requireAdmitted(cluster: Cluster & { probe: Reply }): Cluster {
  if (isAdmitted(cluster.probe)) return cluster;
  throw kubectlFailed(`reach the cluster at ${cluster.record.connection.cluster.server}`, cluster.probe);
}
