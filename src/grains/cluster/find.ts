import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import { decodeText } from '../../blueprint/decode.ts';
import { Refusal } from '../../problem.ts';
import type { EnvChanges } from '../sdk/commands.ts';
import type { Run } from '../sdk/run.ts';
import { type Connection, readConnection } from './connection.ts';
import { createClient, kubectlFailed } from './kubectl.ts';
import type { ClusterChoice } from './spec.ts';

const secretSchema = z.object({ data: z.record(z.string(), z.string()).default({}) });
/** Where Rancher, Cluster API and people put it, in a Secret with several keys. */
const SECRET_KEYS = ['kubeconfig', 'config', 'value'];

export interface FoundCluster {
  connection: Connection;
  /** Set when it is the agent's own cluster, reached as the agent's service account. */
  agentNamespace?: string;
}

/** The cluster that the grain names now. It never looks for a kubeconfig on the machine. */
export async function findCluster(choice: ClusterChoice, env: EnvChanges, run: Run): Promise<FoundCluster> {
  const credentials = run.credentials.flatMap((credential) => {
    const { type, name } = credential;
    const text =
      type === 'kubernetes' ? credential.kubeconfig : type === 'generic' && credential.files.KUBECONFIG;
    return text ? [{ name, text }] : [];
  });
  const named = [
    ...(choice.connection ? ['"kubeconfig"'] : []),
    ...(choice.secret ? ['"agent.kubernetes.permissions"'] : []),
    ...credentials.map(({ name }) => `the credential "${name}"`),
  ];
  if (named.length > 1) {
    const message = `The grain names more than one cluster: ${named.join(' and ')}.`;
    throw new Refusal('invalid', { code: 'ambiguous_cluster', message, hint: 'Keep one of them.' });
  }
  const [credential] = credentials;
  if (credential)
    return { connection: readConnection(credential.text, `The credential "${credential.name}"`) };
  if (choice.connection) return { connection: choice.connection };
  const own = await readServiceAccount(run, choice);
  return choice.secret ? { connection: await readSecret(choice.secret, own, env, run) } : own;
}

async function readServiceAccount(
  { serviceAccount }: Run,
  { secret }: ClusterChoice,
): Promise<Required<FoundCluster>> {
  const { server = '', directory = '' } = serviceAccount ?? {};
  const [ca, namespace] = serviceAccount
    ? await Promise.all(['ca.crt', 'namespace'].map((name) => readFile(join(directory, name)))).catch(
        () => [],
      )
    : [];
  if (!ca || !namespace) {
    throw new Refusal('invalid', {
      code: 'no_cluster',
      message: secret
        ? `The agent has no Kubernetes service account, so it cannot read the Secret "${secret.name}".`
        : 'The grain names no cluster, and its agent has no Kubernetes service account.',
      hint: 'List a credential of type kubernetes under "authentication". A kubeconfig on the agent\'s machine is never used.',
    });
  }
  return {
    connection: {
      cluster: { server, 'certificate-authority-data': ca.toString('base64') },
      // The kubelet replaces the token every hour.
      user: { tokenFile: join(directory, 'token') },
    },
    agentNamespace: namespace.toString().trim(),
  };
}

async function readSecret(
  { name, namespace, context }: NonNullable<ClusterChoice['secret']>,
  own: Required<FoundCluster>,
  env: EnvChanges,
  run: Run,
): Promise<Connection> {
  const where = namespace ?? own.agentNamespace;
  const { kubectl } = await createClient(own.connection, where, env, run);
  const reply = await kubectl(['get', '--raw', `/api/v1/namespaces/${where}/secrets/${name}`]);
  if (reply.exitCode !== 0) throw kubectlFailed(`read the Secret ${where}/${name}`, reply);
  const { data } = secretSchema.parse(JSON.parse(reply.stdout));
  const keys = Object.keys(data);
  const key = keys.length === 1 ? keys[0] : SECRET_KEYS.find((each) => keys.includes(each));
  if (key === undefined) {
    throw new Refusal('invalid', {
      code: 'invalid_kubeconfig',
      message: `The Secret ${where}/${name} has no key "kubeconfig". Its keys: ${keys.join(', ') || 'none'}.`,
    });
  }
  return readConnection(
    decodeText(Buffer.from(data[key] ?? '', 'base64')),
    `The Secret ${where}/${name}`,
    context,
  );
}
