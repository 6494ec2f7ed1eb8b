import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Agent, request } from 'undici';
import { Refusal } from '../../problem.ts';
import { Unavailable } from '../../protocol/api.ts';
import { findServiceAccount } from '../runtime.ts';
import type { KubernetesConfig } from './config.ts';
import type { Explained, Job, Pod } from './objects.ts';

const SILENCE_MS = 10_000;

/** Throws `Unavailable` for whatever may work when tried again, and otherwise a `Refusal` in Kubernetes's words. */
export interface Cluster {
  /** The agent's own service account, as NAMESPACE/NAME. */
  account: string;
  listJobs(namespace: string, labelSelector: string): Promise<Job[]>;
  listPods(namespace: string, labelSelector: string): Promise<Pod[]>;
  listWarnings(job: Job): Promise<Explained[]>;
  /** These four are safe to repeat. */
  createJob(namespace: string, job: { metadata: { name: string } }): Promise<Job>;
  createSecret(namespace: string, secret: object): Promise<void>;
  resumeJob(job: Job): Promise<void>;
  /** Kubernetes then removes its pod and its Secret. */
  deleteJob(job: Job): Promise<void>;
  close(): Promise<void>;
}

export async function connectToCluster(
  { url, credentials }: KubernetesConfig['cluster'],
  env: NodeJS.ProcessEnv,
): Promise<Cluster> {
  const base = (url ?? addressWithin(env)).replace(/\/$/, '');
  const read = (name: string): Promise<string> =>
    readFile(join(credentials, name), 'utf8').catch((error: unknown) => {
      const message = `The agent has no credentials for Kubernetes: ${(error as Error).message}.`;
      throw new Refusal('invalid', {
        code: 'invalid_setting',
        message,
        hint: 'Give its pod a service account.',
      });
    });
  const account = accountOf(await read('token'));
  const dispatcher = new Agent({
    connect: { ca: await read('ca.crt') },
    headersTimeout: SILENCE_MS,
    bodyTimeout: SILENCE_MS,
  });

  /** Undefined for the status `harmless`. */
  async function call<Reply>(
    method: string,
    path: string,
    body?: object,
    harmless?: number,
  ): Promise<Reply | undefined> {
    const headers = {
      // The kubelet replaces the token every hour.
      authorization: `Bearer ${(await read('token')).trim()}`,
      'content-type': method === 'PATCH' ? 'application/merge-patch+json' : 'application/json',
    };
    const [status, reply] = await request(base + path, {
      dispatcher,
      method,
      headers,
      body: body && JSON.stringify(body),
    })
      .then(async (answer) => [answer.statusCode, await answer.body.json()] as const)
      .catch((cause: unknown) => {
        throw new Unavailable(`Kubernetes cannot be reached at ${base}: ${(cause as Error).message}`, {
          cause,
        });
      });
    if (status < 300) return reply as Reply;
    const { reason, message: why = `status ${String(status)}` } = reply as Explained;
    // A quota that two requests update at once gives a conflict too.
    if (status === harmless && reason !== 'Conflict') return undefined;
    const message = `Kubernetes refused: ${why}`;
    if (status >= 500 || status === 429 || status === 409) throw new Unavailable(message);
    throw new Refusal('invalid', { code: 'kubernetes_refused', message });
  }

  const list = async <Item>(path: string, query: Record<string, string>): Promise<Item[]> =>
    (await call<{ items: Item[] }>('GET', `${path}?${String(new URLSearchParams(query))}`))?.items ?? [];
  const core = (namespace: string, kind: string): string => `/api/v1/namespaces/${namespace}/${kind}`;
  const jobs = (namespace: string): string => `/apis/batch/v1/namespaces/${namespace}/jobs`;
  const pathOf = ({ metadata }: Job): string => `${jobs(metadata.namespace)}/${metadata.name}`;

  return {
    account,
    listJobs: (namespace, labelSelector) => list(jobs(namespace), { labelSelector }),
    listPods: (namespace, labelSelector) => list(core(namespace, 'pods'), { labelSelector }),
    listWarnings: ({ metadata: { namespace, uid } }) =>
      list(core(namespace, 'events'), { fieldSelector: `involvedObject.uid=${uid},type=Warning` }),
    createJob: async (namespace, job) =>
      ((await call('POST', `${jobs(namespace)}?fieldValidation=Strict`, job, 409)) ??
        (await call('GET', `${jobs(namespace)}/${job.metadata.name}`))) as Job,
    createSecret: (namespace, secret) => call('POST', core(namespace, 'secrets'), secret, 409),
    resumeJob: (job) => call('PATCH', pathOf(job), { spec: { suspend: false } }),
    deleteJob: (job) => call('DELETE', pathOf(job), { propagationPolicy: 'Background' }, 404),
    close: () => dispatcher.destroy(),
  };
}

function addressWithin(env: NodeJS.ProcessEnv): string {
  const account = findServiceAccount(env);
  if (account) return account.server;
  throw new Refusal('invalid', {
    code: 'invalid_setting',
    message: 'The agent is not running in a Kubernetes cluster.',
    hint: 'Install it with its Helm chart, or set cluster.url and cluster.credentials in its --kubernetes-config.',
  });
}

function accountOf(token: string): string {
  const claims = Buffer.from(token.split('.')[1] ?? '', 'base64url').toString();
  return /"system:serviceaccount:([^:"]+):([^"]+)"/.exec(claims)?.slice(1).join('/') ?? '';
}
