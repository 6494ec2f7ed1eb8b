import { z } from 'zod';
import { parseJson } from '../../json-text.ts';
import { type Client, kubectlFailed, type Reply } from '../cluster/kubectl.ts';
import { keyOf, type KubernetesObject, objectSchema, type Reference, stubOf, typeOf } from './objects.ts';
import type { Owner } from './owner.ts';
import type { ServedTypes } from './types.ts';

/** Finalizers may have a load balancer or a volume to remove. */
const DELETE_TIMEOUT = '--timeout=15m';
const listSchema = z.object({ kind: z.literal('List'), items: z.array(objectSchema) });

/** By `keyOf`. */
export type LiveObjects = ReadonlyMap<string, KubernetesObject>;

/** Those that exist. Each is read in the version that it names, unless the cluster does not serve its kind at all. */
export async function getObjects(
  client: Client,
  references: Reference[],
  types: ServedTypes,
): Promise<LiveObjects> {
  const stubs = references.filter((each) => types.has(typeOf(each))).map(stubOf);
  const args = ['get', '--ignore-not-found', '--show-managed-fields'];
  const found = stubs.length > 0 ? await callForObjects(client, 'read the objects', args, stubs) : [];
  return new Map(found.map((object) => [keyOf(object), object]));
}

/** For what an earlier deploy applied, in a version that the cluster may have dropped since. */
export function inPreferredVersion(references: Reference[], types: ServedTypes): Reference[] {
  return references.map((each) => ({
    ...each,
    apiVersion: types.get(typeOf(each))?.apiVersion ?? each.apiVersion,
  }));
}

/** Gives the objects as they are afterwards. `isForced` takes back the fields that others have changed. */
export async function applyObjects(
  client: Client,
  owner: Owner,
  objects: KubernetesObject[],
  { isForced = false, isDryRun = false },
): Promise<KubernetesObject[]> {
  if (objects.length === 0) return [];
  const args = [
    ...['apply', '--server-side', `--field-manager=${owner.manager}`],
    ...(isForced ? ['--force-conflicts'] : []),
    ...(isDryRun ? ['--dry-run=server'] : []),
  ];
  return callForObjects(client, 'apply the manifests', args, objects);
}

/** Returns once they are gone. */
export async function deleteObjects({ kubectl }: Client, objects: KubernetesObject[]): Promise<void> {
  if (objects.length === 0) return;
  const reply = await kubectl(['delete', '--ignore-not-found', DELETE_TIMEOUT], objects);
  if (reply.exitCode !== 0) throw kubectlFailed('delete the objects', reply);
}

export async function callForObjects(
  { kubectl }: Client,
  what: string,
  args: string[],
  objects?: KubernetesObject[],
): Promise<KubernetesObject[]> {
  const reply = await kubectl([...args, '--output=json'], objects);
  if (reply.exitCode !== 0) throw kubectlFailed(what, reply);
  return objectsPrinted(reply);
}

export function objectsPrinted({ stdout }: Reply): KubernetesObject[] {
  if (stdout.trim() === '') return [];
  const printed = parseJson(stdout);
  return listSchema.safeParse(printed).data?.items ?? [objectSchema.parse(printed)];
}
