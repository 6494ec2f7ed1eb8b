import { type Problem, problemOf } from '../../problem.ts';
import type { Change } from '../../protocol/messages.ts';
import { deleteObjects } from '../cluster/calls.ts';
import {
  keyOf,
  type KubernetesObject,
  type Reference,
  referenceTo,
  stubOf,
  titleOf,
  typeOf,
} from '../cluster/objects.ts';
import { openCluster } from '../cluster/open.ts';
import { asResource } from '../cluster/resources.ts';
import { runHook } from '../sdk/hook.ts';
import type { Outcome } from '../sdk/kind.ts';
import type { Run } from '../sdk/run.ts';
import { applyAll } from './apply.ts';
import { getObjects, inPreferredVersion } from './calls.ts';
import { findChanges } from './dry-run.ts';
import { removeFromFormerClusters } from './former.ts';
import { readManifests } from './manifests.ts';
import { isMadeBy, ownerOf } from './owner.ts';
import { placeObjects, planObjects, type PlannedObject } from './plan.ts';
import type { KubernetesJob } from './prepare.ts';
import { removeObjects } from './remove.ts';
import { readDeployment, saveObjects, type Session } from './session.ts';
import { HOOK } from './spec.ts';
import { definedBy, listTypes, type ServedTypes } from './types.ts';

interface Plan {
  session: Session;
  types: ServedTypes;
  planned: PlannedObject[];
  /** What earlier deploys applied and the manifests no longer have. */
  dropped: Reference[];
  warnings: Problem[];
}

export async function deploy(job: KubernetesJob, run: Run): Promise<Outcome> {
  let plan: Plan;
  try {
    plan = await makePlan(job, run);
  } catch (error) {
    return { error: problemOf(error), changedNothing: true, outputs: {}, warnings: [] };
  }
  const { cluster } = plan.session;
  const outcome = await (run.dryRun ? describe(plan, job) : carryOut(plan, job));
  const warnings = [...plan.warnings, ...plan.planned.flatMap(warnIfShared), ...outcome.warnings];
  return {
    ...outcome,
    ...(!outcome.error && (await runHook(HOOK, job.scripts, cluster.env, run))),
    warnings,
  };
}

/** Changes nothing. */
async function makePlan(job: KubernetesJob, run: Run): Promise<Plan> {
  const manifests = await readManifests(job, run);
  const deployed = readDeployment(run);
  const last = deployed && { ...deployed, items: deployed.objects };
  const { cluster, recorded, former, warnings } = await openCluster(job.cluster, last, job.env, run);
  const owner = ownerOf(run);
  const types = await listTypes(cluster, [...manifests, ...recorded]);
  const objects = placeObjects(manifests, types, cluster);
  const live = await getObjects(cluster, inServedVersions(objects, types), types);
  const tags = run.dryRun === 'drift_check' && deployed ? new Map(deployed.tags) : run.tags;
  const tagsOf = (kind: string): Run['tags'] =>
    job.autoTag?.except.includes(kind) === false ? tags : new Map();
  const wanted = new Set(objects.map(keyOf));
  return {
    session: { run, cluster, owner, former },
    warnings,
    types,
    planned: planObjects(objects, { live, recorded }, owner, tagsOf),
    dropped: recorded.filter((each) => !wanted.has(keyOf(each))),
  };
}

/** A definition among the manifests may be about to add the version that its objects name. */
function inServedVersions(objects: KubernetesObject[], types: ServedTypes): Reference[] {
  const defined = new Set(objects.map((each) => definedBy(each)?.type));
  return objects
    .map(referenceTo)
    .flatMap((each) => (defined.has(typeOf(each)) ? inPreferredVersion([each], types) : each));
}

async function describe(
  { session, types, planned, dropped }: Plan,
  { env }: KubernetesJob,
): Promise<Outcome> {
  const removal = await removeObjects(dropped, types, session);
  const existing = planned.flatMap(({ live }) => live ?? []);
  const cleared = await removeFromFormerClusters(session, env, existing);
  const found = [...(await findChanges(planned, session)), ...removal.changes, ...cleared.changes];
  session.run.say(`Objects that would change: ${String(found.length)}.`);
  const isPreview = session.run.dryRun === 'preview';
  return {
    outputs: {},
    changes: found.map(({ diff, ...change }) => (isPreview ? { ...change, diff } : change)),
    resources: existing.map(asResource),
    warnings: [...removal.warnings, ...cleared.warnings],
  };
}

async function carryOut(
  { session, types, planned, dropped }: Plan,
  { env }: KubernetesJob,
): Promise<Outcome> {
  const record = (live: KubernetesObject): Reference => ({
    ...referenceTo(live),
    ...(isMadeBy(session.owner, live) && { uid: live.metadata.uid }),
  });
  const touched = [
    ...dropped,
    ...planned.map(({ object, live, state }) => ({
      ...referenceTo(object),
      ...(state === 'own' && { uid: live?.metadata.uid }),
    })),
  ];
  await saveObjects(session, touched);
  const progress = { applied: [] as KubernetesObject[], changes: [] as Change[] };
  try {
    await applyAll(await afterDeletions(planned, session), progress, session);
  } catch (error) {
    // So that a grain which made nothing may still be given another cluster. A stopped run cannot look.
    await keepExisting(touched, session).catch(() => undefined);
    return { error: problemOf(error), outputs: {}, changes: progress.changes, warnings: [] };
  }
  const { applied, changes } = progress;
  const removal = await removeObjects(dropped, types, session);
  const objects = [...removal.kept, ...applied.map(record)];
  await saveObjects(session, objects);
  const cleared = await removeFromFormerClusters(session, env, applied);
  if (cleared.remaining.length < session.former.length)
    await saveObjects({ ...session, former: cleared.remaining }, objects);
  return {
    outputs: {},
    changes: [...changes, ...removal.changes, ...cleared.changes],
    resources: applied.map(asResource),
    warnings: [...removal.warnings, ...cleared.warnings],
  };
}

/** An object that is being deleted would accept the apply, and then vanish. */
async function afterDeletions(planned: PlannedObject[], { cluster, run }: Session): Promise<PlannedObject[]> {
  const leaving = planned.filter(({ state, live }) => state === 'own' && live?.metadata.deletionTimestamp);
  for (const { object } of leaving) run.say(`Waiting until the ${titleOf(object)} has been deleted`);
  await deleteObjects(
    cluster,
    leaving.map(({ object }) => stubOf(referenceTo(object))),
  );
  return planned.map((each) => (leaving.includes(each) ? { object: each.object, state: 'new' } : each));
}

async function keepExisting(references: Reference[], session: Session): Promise<void> {
  const types = await listTypes(session.cluster, references);
  const live = await getObjects(session.cluster, inPreferredVersion(references, types), types);
  await saveObjects(
    session,
    references.filter((each) => live.has(keyOf(each))),
  );
}

function warnIfShared({ state, object }: PlannedObject): Problem[] {
  const message = `The grain did not make the ${titleOf(object)}, so it sets its fields there and will not delete it.`;
  return state === 'shared' ? [{ code: 'object_shared', message }] : [];
}
