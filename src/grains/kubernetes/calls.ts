import { objectsPrinted } from '../cluster/calls.ts';
import { type Client, kubectlFailed } from '../cluster/kubectl.ts';
import { keyOf, type KubernetesObject, type Reference, stubOf, typeOf } from '../cluster/objects.ts';
import type { Owner } from './owner.ts';
import type { ServedTypes } from './types.ts';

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
