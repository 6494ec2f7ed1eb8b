import { type Problem, problemOf, Refusal } from '../../problem.ts';
import { deleteObjects, objectsPrinted } from '../cluster/calls.ts';
import type { Removed } from '../cluster/former.ts';
import { type Client, kubectlFailed } from '../cluster/kubectl.ts';
import {
  groupOf,
  isContainer,
  isDefinition,
  keyOf,
  type KubernetesObject,
  type Reference,
  referenceTo,
  stubOf,
  titleOf,
} from '../cluster/objects.ts';
import { applyObjects, callForObjects, getObjects, inPreferredVersion } from './calls.ts';
import { isMadeBy, OWNER, type Owner, ownerNameOn } from './owner.ts';
import type { Session } from './session.ts';
import { listTypes, type ServedTypes } from './types.ts';

export interface Removal extends Removed {
  /** The namespaces and definitions that are still in use. */
  kept: Reference[];
}

/** Removes the grain from a cluster for good, except for the `spared` objects. */
export async function leaveCluster(
  references: Reference[],
  session: Session,
  spared: KubernetesObject[] = [],
): Promise<Removed> {
  const types = await listTypes(session.cluster, references);
  const { kept, ...removed } = await removeObjects(references, types, session, spared);
  if (!session.run.dryRun) await disown(session.cluster, kept);
  return removed;
}

/** Deletes those of the objects that the grain made, and takes its fields out of the others. A dry run only lists them. */
export async function removeObjects(
  references: Reference[],
  types: ServedTypes,
  session: Session,
  spared: KubernetesObject[] = [],
): Promise<Removal> {
  const { cluster, owner, run } = session;
  const recorded = new Map(references.map((each) => [keyOf(each), each]));
  const sparedUids = new Set(spared.map(({ metadata }) => metadata.uid));
  const live = [...(await getObjects(cluster, inPreferredVersion(references, types), types)).values()]
    .filter(({ metadata }) => !sparedUids.has(metadata.uid))
    .reverse();
  const made = live.filter((each) => isMadeBy(owner, each, recorded.get(keyOf(each))));
  const shared = live.filter(
    (each) =>
      !made.includes(each) &&
      ownerNameOn(each) === undefined &&
      each.metadata.managedFields?.some(({ manager }) => manager === owner.manager),
  );
  const removal: Removal = { changes: [], warnings: [], kept: [] };

  async function remove(objects: KubernetesObject[]): Promise<void> {
    removal.changes.push(...objects.map((each) => ({ target: titleOf(each), summary: 'delete' })));
    if (run.dryRun) return;
    for (const each of objects) run.say(`Deleting ${titleOf(each)}`);
    await deleteObjects(cluster, objects.map(referenceTo).map(stubOf));
  }

  // A custom object's finalizer needs its operator, which may be among the rest.
  const isCustom = (object: KubernetesObject): boolean =>
    made.some((each) => isDefinition(each) && each.metadata.name.replace(/^[^.]*\./, '') === groupOf(object));
  await remove(made.filter(isCustom));
  await remove(made.filter((each) => !isCustom(each) && !isContainer(each)));
  for (const object of shared) {
    removal.changes.push({ target: titleOf(object), summary: "remove the grain's fields" });
    if (!run.dryRun) removal.warnings.push(...(await withdraw(cluster, owner, object)));
  }

  const going = new Set(made.map(keyOf));
  const unused: KubernetesObject[] = [];
  for (const container of made.filter(isContainer)) {
    const user = (await listUsers(cluster, container)).find((each) => !going.has(keyOf(each)));
    if (!user) unused.push(container);
    else {
      const message = `The ${titleOf(container)} stays, because deleting it would delete the ${titleOf(user)}.`;
      removal.warnings.push({ code: 'object_kept', message });
      removal.kept.push({ ...referenceTo(container), uid: container.metadata.uid });
    }
  }
  await remove(unused);
  return removal;
}

/** Lets other environments use what a teardown had to keep. */
async function disown({ kubectl }: Client, references: Reference[]): Promise<void> {
  if (references.length === 0) return;
  const reply = await kubectl(['annotate', `${OWNER}-`], references.map(stubOf));
  if (reply.exitCode !== 0) throw kubectlFailed('give up the objects that stay', reply);
}

/** Applying no fields removes those that nobody else has set too. The uid keeps it from making a deleted object again. */
async function withdraw(client: Client, owner: Owner, object: KubernetesObject): Promise<Problem[]> {
  const stub = stubOf(referenceTo(object));
  try {
    await applyObjects(
      client,
      owner,
      [{ ...stub, metadata: { ...stub.metadata, uid: object.metadata.uid } }],
      {},
    );
    return [];
  } catch (error) {
    if (!(error instanceof Refusal) || error.problems[0]?.code !== 'kubectl_failed') throw error;
    const message = `The ${titleOf(object)} keeps the fields that the grain set. ${problemOf(error).message}`;
    return [{ code: 'object_kept', message }];
  }
}

/** All of a definition's objects. In a namespace, those of grains and Helm's releases: controllers fill it with more. */
async function listUsers(client: Client, container: KubernetesObject): Promise<KubernetesObject[]> {
  const { name, deletionTimestamp } = container.metadata;
  if (deletionTimestamp) return [];
  const what = `see whether the ${titleOf(container)} is in use`;
  const isLive = ({ metadata }: KubernetesObject): boolean => !metadata.deletionTimestamp;
  if (isDefinition(container)) {
    const isServed = [...(await listTypes(client, [])).values()].some(({ resource }) => resource === name);
    const objects = isServed ? await callForObjects(client, what, ['get', name, '--all-namespaces']) : [];
    // One that has an owner goes when that does.
    return objects.filter((each) => isLive(each) && !each.metadata.ownerReferences);
  }
  const types = await listTypes(client, [], ['--namespaced', '--verbs=list,delete']);
  const resources = [...types.values()]
    .map(({ resource }) => resource)
    .filter((each) => !each.startsWith('events.'));
  const reply = await client.kubectl(['get', resources.join(), `--namespace=${name}`, '--output=json']);
  // Even a namespace's admin may not list every kind.
  if (reply.exitCode !== 0 && !reply.stderr.includes('(Forbidden)')) throw kubectlFailed(what, reply);
  return objectsPrinted(reply).filter(
    (each) =>
      isLive(each) &&
      // A Deployment copies its annotations to its ReplicaSets.
      !each.metadata.ownerReferences &&
      (ownerNameOn(each) !== undefined || each.type === 'helm.sh/release.v1'),
  );
}
