import { Refusal } from '../../problem.ts';
import { parseKubeconfig } from '../../protocol/kubeconfig.ts';

/** One context of a kubeconfig, with its cluster and its user. It is stored data. */
export interface Connection {
  cluster: Record<string, unknown> & { server: string };
  user: Record<string, unknown>;
  namespace?: string;
}

/** The keys that neither start a program nor name a file. */
const SELF_CONTAINED = new Set([
  ...['server', 'certificate-authority-data', 'insecure-skip-tls-verify', 'tls-server-name'],
  ...['disable-compression', 'extensions'],
  ...['token', 'client-certificate-data', 'client-key-data', 'username', 'password'],
]);

/** Picks the context of that name, or else the current one, or else the only one. */
export function readConnection(text: string, subject: string, contextName?: string): Connection {
  const { clusters, users, contexts, 'current-context': current } = parseKubeconfig(text, subject);
  function find<Item extends { name: string }>(what: string, items: Item[], wanted: string): Item {
    const found = items.find(({ name }) => name === wanted);
    if (found) return found;
    throw new Refusal('invalid', {
      code: 'invalid_kubeconfig',
      message: `${subject} has no ${wanted === '' ? 'current-context' : `${what} "${wanted}"`}.`,
      hint: `Its ${what}s: ${items.map(({ name }) => name).join(', ') || 'none'}.`,
    });
  }
  const only = contexts.length === 1 ? contexts[0]?.name : undefined;
  const { context } = find('context', contexts, [contextName, current, only].find(Boolean) ?? '');
  return {
    cluster: find('cluster', clusters, context.cluster).cluster,
    user: (context.user ? find('user', users, context.user).user : undefined) ?? {},
    ...(context.namespace && { namespace: context.namespace }),
  };
}

/** For a kubeconfig that holds a Space Member's text. */
export function restrictConnection(connection: Connection): Connection {
  const { cluster, user } = connection;
  const [key] =
    [cluster, user]
      .flatMap((fields) => Object.entries(fields))
      .find(([name, value]) => value !== null && !SELF_CONTAINED.has(name)) ?? [];
  // kubectl takes http://localhost:8080 for no address at all, and then uses the service account of its pod.
  if (key === undefined && cluster.server.startsWith('https://')) return connection;
  throw new Refusal('invalid', {
    code: 'unsafe_kubeconfig',
    message: `The kubeconfig holds text from a Space Member, so it may not have ${key === undefined ? 'a server without https://' : `"${key}"`}.`,
    hint: 'Such a kubeconfig cannot run programs or name files. Use a token or certificate data, or a credential of type kubernetes.',
    path: 'kubeconfig',
  });
}

export function writeKubeconfig({ cluster, user }: Connection, namespace: string): string {
  const name = 'grainyard';
  return JSON.stringify({
    ...{ apiVersion: 'v1', kind: 'Config', 'current-context': name },
    clusters: [{ name, cluster }],
    users: [{ name, user }],
    contexts: [{ name, context: { cluster: name, user: name, namespace } }],
  });
}
