import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { readFile, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import pRetry from 'p-retry';
import { Agent, request } from 'undici';
import { stringify } from 'yaml';
import type { NamedCredential } from '../../../src/protocol/credentials.ts';
import { afterFile, temporaryDirectory } from '../cleanup.ts';
import { freePort } from '../ports.ts';
import { requireTool } from '../tools.ts';

const CONTROLLERS = 'job,deployment,replicaset,garbagecollector,namespace,resourcequota,serviceaccount';

interface KubeconfigParts {
  server?: string;
  user?: object;
  namespace?: string;
}

export type Cluster = Awaited<ReturnType<typeof startCluster>>;

/** A real etcd, API server and controller manager on loopback, until the test file ends. No pod runs: see kubelet.ts. */
export async function startCluster() {
  const directory = await temporaryDirectory();
  const file = (name: string) => join(directory, name);
  const [etcd, peer, port] = await freePorts(3);
  const url = `https://127.0.0.1:${port}`;
  const token = randomUUID();
  const kubeconfig = file('kubeconfig');
  const caFile = file('apiserver.crt');
  const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  await writeFile(file('accounts.key'), privateKey.export({ type: 'sec1', format: 'pem' }));
  await writeFile(file('tokens.csv'), `${token},admin,admin,system:masters\n`);
  await writeFile(
    kubeconfig,
    JSON.stringify({
      ...{ apiVersion: 'v1', kind: 'Config', 'current-context': 'test' },
      clusters: [{ name: 'test', cluster: { server: url, 'certificate-authority': caFile } }],
      users: [{ name: 'admin', user: { token } }],
      contexts: [{ name: 'test', context: { cluster: 'test', user: 'admin' } }],
    }),
    { mode: 0o600 },
  );

  // No variable of the machine's may lead a program to another cluster.
  const run = (program: string, args: string[], input?: string) =>
    execa(requireTool(`kubernetes/bin/${program}`), args, {
      ...{ env: { HOME: directory }, extendEnv: false, cwd: process.cwd(), input },
    });
  function serve(program: string, flags: Record<string, string | number | boolean>) {
    const child = run(
      program,
      Object.entries(flags).map(([name, value]) => `--${name}=${value}`),
    );
    const ended = child.catch((error: unknown) => error);
    afterFile(() => (child.kill('SIGKILL'), ended));
    return ended;
  }

  const [clientUrl, peerUrl] = [etcd, peer].map((each) => `http://127.0.0.1:${each}`);
  const etcdEnded = serve('etcd', {
    ...{ 'data-dir': file('etcd'), 'listen-client-urls': clientUrl, 'advertise-client-urls': clientUrl },
    ...{
      'listen-peer-urls': peerUrl,
      'initial-advertise-peer-urls': peerUrl,
      'initial-cluster': `default=${peerUrl}`,
    },
  });
  const serverEnded = serve('kube-apiserver', {
    ...{ 'etcd-servers': clientUrl, 'cert-dir': directory, 'secure-port': port },
    ...{ 'bind-address': '127.0.0.1', 'advertise-address': '127.0.0.1', 'endpoint-reconciler-type': 'none' },
    ...{ 'authorization-mode': 'RBAC', 'token-auth-file': file('tokens.csv'), 'service-account-issuer': url },
    ...{
      'service-account-key-file': file('accounts.key'),
      'service-account-signing-key-file': file('accounts.key'),
    },
    ...{
      'service-cluster-ip-range': '10.0.0.0/24',
      'enable-admission-plugins': 'OwnerReferencesPermissionEnforcement',
    },
  });

  const patiently = <T>(attempt: () => Promise<T>) =>
    Promise.race([
      pRetry(attempt, { retries: 600, minTimeout: 100, factor: 1 }),
      Promise.race([etcdEnded, serverEnded]).then((error) => Promise.reject(error as Error)),
    ]);
  const ca = await patiently(async () => (await readFile(file('apiserver.key')), readFile(caFile, 'utf8')));
  const dispatcher = new Agent({ connect: { ca } });
  afterFile(() => dispatcher.destroy());

  /** As the cluster's admin. A PATCH is a merge patch. */
  async function call(method: string, path: string, body?: object) {
    const type = method === 'PATCH' ? 'application/merge-patch+json' : 'application/json';
    const headers = { authorization: `Bearer ${token}`, 'content-type': type };
    const reply = await request(url + path, { dispatcher, method, headers, body: JSON.stringify(body) });
    const text = await reply.body.text();
    if (reply.statusCode >= 300) throw new Error(`${method} ${path}: ${text}`);
    return text.startsWith('{') ? JSON.parse(text) : text;
  }

  await patiently(() => call('GET', '/readyz'));
  void serve('kube-controller-manager', {
    kubeconfig,
    controllers: CONTROLLERS,
    'leader-elect': false,
    'secure-port': 0,
  });

  /** The text of a kubeconfig that names no file. It is the admin's unless `user` is given. */
  const kubeconfigText = ({ server = url, user = { token }, namespace }: KubeconfigParts = {}) =>
    stringify({
      ...{ apiVersion: 'v1', kind: 'Config', 'current-context': 'test' },
      clusters: [{ name: 'test', cluster: { server, 'certificate-authority-data': btoa(ca) } }],
      users: [{ name: 'test', user }],
      contexts: [{ name: 'test', context: { cluster: 'test', user: 'test', namespace } }],
    });

  return {
    ...{ url, port, ca, kubeconfig, kubeconfigText, call },
    /** The directory with kubectl and Helm. */
    bin: dirname(requireTool('kubernetes/bin/kubectl')),
    credential: (parts?: KubeconfigParts): NamedCredential => ({
      ...{ type: 'kubernetes', name: 'cluster' },
      kubeconfig: kubeconfigText(parts),
    }),
    /** Gives each test a namespace of its own, so that a file needs one cluster. */
    async newNamespace() {
      const name = `test-${randomUUID().slice(0, 8)}`;
      await call('POST', '/api/v1/namespaces', { metadata: { name } });
      return name;
    },
    /** The token of a new service account that may do anything in the namespace, and nothing elsewhere. */
    async newToken(namespace: string): Promise<string> {
      const name = `account-${randomUUID().slice(0, 8)}`;
      const rbac = `/apis/rbac.authorization.k8s.io/v1/namespaces/${namespace}`;
      await call('POST', `/api/v1/namespaces/${namespace}/serviceaccounts`, { metadata: { name } });
      await call('POST', `${rbac}/rolebindings`, {
        metadata: { name },
        roleRef: { kind: 'ClusterRole', name: 'cluster-admin' },
        subjects: [{ kind: 'ServiceAccount', name, namespace }],
      });
      // The API server authorizes from a cache, which learns of the binding a little later.
      const spec = {
        user: `system:serviceaccount:${namespace}:${name}`,
        resourceAttributes: { namespace, verb: 'create', resource: 'configmaps' },
      };
      await patiently(async () => {
        const { status } = await call('POST', '/apis/authorization.k8s.io/v1/subjectaccessreviews', { spec });
        if (!status.allowed) throw new Error(`${spec.user} has no rights.`);
      });
      return (await call('POST', `/api/v1/namespaces/${namespace}/serviceaccounts/${name}/token`, {})).status
        .token;
    },
    list: async (path: string) => (await call('GET', path)).items,
    /** Makes a namespace that admits only pods which meet the strictest Pod Security Standard. */
    createNamespace: (name: string) =>
      call('POST', '/api/v1/namespaces', {
        metadata: { name, labels: { 'pod-security.kubernetes.io/enforce': 'restricted' } },
      }),
    create: (namespace: string, kind: string, name: string, fields: object = {}) =>
      call('POST', `/api/v1/namespaces/${namespace}/${kind}`, { metadata: { name }, ...fields }),
    install: (namespace: string, release: string, chart: string, values: object) =>
      run(
        'helm',
        [
          '--kubeconfig',
          kubeconfig,
          '--namespace',
          namespace,
          'upgrade',
          '--install',
          release,
          chart,
          '--values',
          '-',
        ],
        JSON.stringify(values),
      ),
  };
}

export function freePorts(count: number) {
  return Promise.all(Array.from({ length: count }, freePort));
}
