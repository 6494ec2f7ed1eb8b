import { readdir, stat } from 'node:fs/promises';
import { join, posix } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { isJsonObject, type Json } from '../../json.ts';
import { Refusal } from '../../problem.ts';
import { isSecret, type KubernetesObject, mapAt, objectSchema } from '../cluster/objects.ts';
import { invalidManifest, type ParsedDocument } from '../cluster/parse.ts';
import { findSourceFile, readSourceText } from '../sdk/source-file.ts';
import type { Checkout, Workspace } from '../sdk/workspace.ts';
import type { KubernetesJob } from './prepare.ts';
import { substitute } from './substitute.ts';

export const MANIFEST_FILE = /\.(ya?ml|json)$/i;
export const KUSTOMIZATION = /(^|\/)kustomization\.ya?ml$/i;

const MOST_BYTES = 16 * 2 ** 20;
const MOST_OBJECTS = 2000;
/** A manifest that was exported from a cluster has these, and an apply would refuse them. */
const SERVER_FIELDS = [
  'uid',
  'resourceVersion',
  'generation',
  'creationTimestamp',
  'managedFields',
  'selfLink',
];

/** The objects of the job's sources, in order, with their variables replaced. */
export async function readManifests(
  { sources, env }: KubernetesJob,
  run: Workspace,
): Promise<KubernetesObject[]> {
  const objects: KubernetesObject[] = [];
  let bytes = 0;
  for (const source of sources) {
    const { root, path: named } = await run.checkout(source);
    for (const path of await listFiles({ root, path: named })) {
      const { file } = await findSourceFile({ root, path }, 'manifest');
      if ((bytes += (await stat(file)).size) > MOST_BYTES) throw tooLarge('16 MiB');
      for (const document of substitute(await readSourceText(file, path), path, env)) {
        for (const object of objectsIn(document, path)) objects.push(object);
        if (objects.length > MOST_OBJECTS) throw tooLarge('2,000 objects');
        // The agent has leases to renew meanwhile.
        await setImmediate();
      }
    }
  }
  if (objects.length > 0) return objects;
  throw new Refusal('invalid', {
    code: 'no_manifests',
    message: `There is no Kubernetes object in ${sources.map(({ path }) => `"${path}"`).join(' or ')}.`,
    hint: 'A source is a file, or a folder with .yaml, .yml or .json files. List each sub-folder under "sources".',
  });
}

async function listFiles({ root, path }: Checkout): Promise<string[]> {
  const entries = await readdir(join(root, path), { withFileTypes: true }).catch(() => undefined);
  const paths = entries
    ?.filter((entry) => !entry.isDirectory() && !entry.name.startsWith('.') && MANIFEST_FILE.test(entry.name))
    .map(({ name }) => posix.join(path, name))
    .sort() ?? [path];
  const kustomization = paths.find((each) => KUSTOMIZATION.test(each));
  if (kustomization === undefined) return paths;
  throw new Refusal('invalid', {
    code: 'invalid_manifest',
    message: `"${kustomization}" is for Kustomize, which a kubernetes grain does not run.`,
    hint: 'Commit what "kubectl kustomize" prints, or list the manifests themselves under "sources".',
    path: kustomization,
  });
}

export function objectsIn({ data, line }: ParsedDocument, path: string): KubernetesObject[] {
  const { kind, items } = mapAt(data);
  if (typeof kind === 'string' && kind.endsWith('List') && Array.isArray(items))
    return items.flatMap((item) => objectsIn({ data: item, line }, path));
  const { data: object, error } = objectSchema.safeParse(withoutServerFields(data));
  if (object) return [isSecret(object) ? withEncodedData(object) : object];
  const field = error.issues[0]?.path.join('.');
  throw invalidManifest(
    path,
    line,
    field ? `has no valid "${field}"` : 'is not a map',
    'Each document needs "apiVersion", "kind" and "metadata.name" as text. "generateName" cannot be applied.',
  );
}

function withoutServerFields(data: Json): Json {
  if (!isJsonObject(data)) return data;
  const without = (map: unknown, keys: string[]): Record<string, Json> =>
    Object.fromEntries(Object.entries(mapAt(map)).filter(([key]) => !keys.includes(key)));
  return { ...without(data, ['status']), metadata: without(data.metadata, SERVER_FIELDS) };
}

/** A server-side apply never removes a key that came through `stringData`. */
function withEncodedData({ stringData, ...secret }: KubernetesObject): KubernetesObject {
  const texts = Object.entries(mapAt(stringData)).map(([key, value]) => [key, value ?? ''] as const);
  // Kubernetes says best what is wrong with it.
  if (texts.some(([, value]) => typeof value !== 'string')) return { ...secret, stringData };
  const encoded = texts.map(
    ([key, value]) => [key, Buffer.from(value as string).toString('base64')] as const,
  );
  return encoded.length > 0
    ? { ...secret, data: { ...mapAt(secret.data), ...Object.fromEntries(encoded) } }
    : secret;
}

function tooLarge(limit: string): Refusal {
  const message = `The grain's manifests are over the limit of ${limit}.`;
  return new Refusal('too_large', {
    code: 'manifests_too_large',
    message,
    hint: 'Split them among several grains.',
  });
}
