import type { Change } from '../../protocol/messages.ts';
import { objectsPrinted } from '../cluster/calls.ts';
import { compare } from '../cluster/compare.ts';
import { type Client, kubectlFailed } from '../cluster/kubectl.ts';
import { groupOf, type KubernetesObject, titleOf } from '../cluster/objects.ts';
import { changeTo, findObject, readObjects } from './objects.ts';
import type { ReleaseName } from './releases.ts';

const APPLY = ['apply', '--server-side', '--force-conflicts', '--validate=false'];
const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';
const BUILT_IN_GROUP = /^([^.]*|(?!gateway\.|snapshot\.|autoscaling\.).*\.k8s\.io)$/;

interface Drift {
  object: KubernetesObject;
  change: Change;
}

/**
 * The objects that are gone, or in which a field that the chart sets has another value. The API server works that out,
 * with its defaults and its rules for lists. As a field manager that owns nothing, the dry run removes no field.
 */
export async function findDrift(
  wanted: KubernetesObject[],
  live: KubernetesObject[],
  release: ReleaseName,
  { kubectl }: Client,
): Promise<Drift[]> {
  const present = wanted.filter((object) => findObject(live, object));
  const options = ['--dry-run=server', '--field-manager=grainyard-drift', '--output=json'];
  const reply = present.length > 0 ? await kubectl([...APPLY, ...options], present) : undefined;
  const applied = reply ? objectsPrinted(reply) : [];
  const drift: Drift[] = [];
  for (const object of wanted) {
    const before = findObject(live, object);
    const change = compare(
      before,
      before ? (findObject(applied, object) ?? (await tryPatch(object, before, kubectl))) : object,
    );
    if (change) drift.push({ object, change: changeTo(object, release, change.summary, change.diff) });
  }
  return drift;
}

/** Reads the objects of a deployed manifest from the cluster, and finds their drift. */
export async function findEdits(
  deployed: KubernetesObject[],
  release: ReleaseName,
  client: Client,
): Promise<Drift[]> {
  return findDrift(deployed, await readObjects(deployed, client), release, client);
}

/** An upgrade also puts back each drifted object that the chart does not change. */
export function withRepairs(planned: Change[], drift: Drift[]): Change[] {
  const changed = new Set(planned.map(({ target }) => target));
  return [...planned, ...drift.map(({ change }) => change).filter(({ target }) => !changed.has(target))];
}

/** Server-side apply refuses an unknown field or a repeated key, which Helm 3 and a client-side apply let pass. */
async function tryPatch(
  object: KubernetesObject,
  live: KubernetesObject,
  kubectl: Client['kubectl'],
): Promise<KubernetesObject> {
  const reply = await kubectl(['apply', '--dry-run=server', '--validate=false', '--output=json'], [object]);
  const [patched] = objectsPrinted(reply);
  if (!patched) throw kubectlFailed(`compare the ${titleOf(object)} with the chart`, reply);
  const annotations = {
    ...patched.metadata.annotations,
    [LAST_APPLIED]: live.metadata.annotations?.[LAST_APPLIED],
  };
  return { ...patched, metadata: { ...patched.metadata, annotations } };
}

/** Without server-side apply, Helm patches a custom resource only by what changed in the chart, and so undoes no edit. */
export async function repairCustomResources(
  wanted: KubernetesObject[],
  live: KubernetesObject[],
  release: ReleaseName,
  client: Client,
): Promise<void> {
  const custom = wanted.filter((object) => !BUILT_IN_GROUP.test(groupOf(object)));
  const edited = (await findDrift(custom, live, release, client)).filter(
    ({ change }) => change.summary === 'update',
  );
  if (edited.length === 0) return;
  const reply = await client.kubectl(
    [...APPLY, '--field-manager=helm'],
    edited.map(({ object }) => object),
  );
  if (reply.exitCode !== 0) throw kubectlFailed("repair the release's custom resources", reply);
}
