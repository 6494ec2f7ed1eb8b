import { gunzipSync, gzipSync } from 'node:zlib';
import { z } from 'zod';
import { parseJson, stringifyJson } from '../../json-text.ts';
import type { Json } from '../../json.ts';
import { type Client, kubectlFailed } from '../cluster/kubectl.ts';

/** On the Secrets in which Helm keeps a release. Helm hands it on to each later revision. */
export const OWNER_LABEL = 'grainyard.io/grain';

export const LARGEST_RELEASE = 128 * 2 ** 20;

const secretSchema = z.looseObject({
  metadata: z.looseObject({ uid: z.string(), labels: z.record(z.string(), z.string()) }),
  data: z.object({ release: z.string() }),
});

/** Helm 3 and 4 store the same, and print it for `--output json`. */
export const revisionSchema = z.object({
  version: z.number(),
  manifest: z.string().default(''),
  info: z.object({ status: z.string() }),
  chart: z.object({ metadata: z.object({ name: z.string(), version: z.string() }) }),
  apply_method: z.string().optional(),
});

type Secret = z.infer<typeof secretSchema>;
export type Revision = z.infer<typeof revisionSchema>;

export interface ReleaseName {
  name: string;
  namespace: string;
}

export interface Release extends ReleaseName {
  owner?: string;
  latest: Revision;
  earlier: Revision[];
  /** Holds the latest revision. */
  secret: Secret;
}

/** Undefined if there is none. */
export async function readRelease(
  { name, namespace }: ReleaseName,
  { kubectl }: Client,
): Promise<Release | undefined> {
  const selector = encodeURIComponent(`owner=helm,name=${name}`);
  const reply = await kubectl([
    'get',
    '--raw',
    `/api/v1/namespaces/${namespace}/secrets?labelSelector=${selector}`,
  ]);
  if (reply.exitCode !== 0) throw kubectlFailed(`read the release "${name}" in "${namespace}"`, reply);
  const { items } = z.object({ items: z.array(secretSchema) }).parse(JSON.parse(reply.stdout));
  const [last, ...others] = items
    .map((secret) => ({ secret, revision: revisionSchema.parse(JSON.parse(unpack(secret))) }))
    .sort((one, other) => other.revision.version - one.revision.version);
  if (!last) return undefined;
  const { secret, revision: latest } = last;
  const owner = secret.metadata.labels[OWNER_LABEL];
  return { name, namespace, owner, latest, earlier: others.map(({ revision }) => revision), secret };
}

/**
 * Helm refuses to upgrade a pending release, and has no command that only unlocks one. So this stores what Helm would
 * have, had it lived to see the operation fail.
 */
export async function markFailed({ name, namespace, secret }: Release, { kubectl }: Client): Promise<void> {
  const stored = parseJson(unpack(secret)) as { info: Record<string, Json> };
  stored.info = { ...stored.info, status: 'failed', description: 'Interrupted' };
  const release = btoa(gzipSync(stringifyJson(stored)).toString('base64'));
  const metadata = { ...secret.metadata, labels: { ...secret.metadata.labels, status: 'failed' } };
  const changed = { ...secret, apiVersion: 'v1', kind: 'Secret', metadata, data: { release } };
  const reply = await kubectl(['replace', '--validate=false', `--namespace=${namespace}`], [changed]);
  if (reply.exitCode !== 0) throw kubectlFailed(`unlock the release "${name}"`, reply);
}

function unpack({ data }: Secret): string {
  return gunzipSync(Buffer.from(atob(data.release), 'base64'), {
    maxOutputLength: LARGEST_RELEASE,
  }).toString();
}
