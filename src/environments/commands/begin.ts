import { createHash } from 'node:crypto';
import { loadParameters } from '../../access/parameters.ts';
import { agentsOf, requireAgentsServe } from '../../agents/admins-only.ts';
import type { Environment, Space } from '../../db/generated/client.ts';
import { stringifyJson } from '../../json-text.ts';
import type { JsonObject } from '../../json.ts';
import { withJudge } from '../../policies/verdicts.ts';
import { isPartial } from '../../protocol/api.ts';
import type { ServerContext } from '../context.ts';
import { runSteps, startOperation } from '../engine/advance.ts';
import { finishUnchanged } from '../engine/finish.ts';
import { holdOperation } from '../engine/hold.ts';
import { updateTeardownInputs } from '../engine/teardown-inputs.ts';
import type { OperationRequest, OperationSettings, UpdateRequest } from '../model/operations.ts';
import { seal } from '../model/sealed.ts';
import { readingOf } from '../model/values.ts';
import { askAboutUpdate } from '../planning/ask-policies.ts';
import { planOnGrains } from '../planning/plan-on-grains.ts';
import { planUpdate, type UpdatePlan } from '../planning/plan-update.ts';
import type { Asker } from '../planning/policy-input.ts';
import { changeSteps } from '../planning/steps.ts';
import type { NewApproval } from '../store/approvals.ts';
import { loadOutline, WORKING_GRAINS } from '../store/grains.ts';
import { type LockedEnvironment, saveEnvironment, wantedRevision } from '../store/lock.ts';
import { markFinished, markStarted } from '../store/operations.ts';
import { insertRevision, loadNodes } from '../store/revisions.ts';
import { currentOperation, loadSteps } from '../store/steps.ts';
import { dropUnusedBindings } from './remove-secret.ts';
import { spareUsers } from './spare-users.ts';

/** Starts the stored operation of that id. It holds only while the environment has the `version` that it was planned at. */
export type Begin = (locked: LockedEnvironment, id: string) => Promise<void>;

/** Resolves a request against the environment as it is, and refuses what cannot be done. This may fetch from git, so it takes no lock. */
export async function planOperation(
  context: ServerContext,
  space: Space,
  environment: Environment,
  request: OperationRequest,
  asker: Asker,
): Promise<Begin> {
  const { prisma } = context.db;
  const requireServed = async (more: string[] = []): Promise<void> => {
    if (!asker.isAdmin)
      await requireAgentsServe(prisma, asker, [...more, ...(await agentsOf(prisma, environment.id))]);
  };
  if (isUpdate(request)) {
    const plan = await planUpdate(context, space, environment, request, asker.name);
    await requireServed(plan.agents);
    // A preview changes nothing, and an update after a failed teardown only serves the next teardown.
    const deploys = request.kind === 'update' && environment.status !== 'terminating_failed';
    const asking = { queries: prisma, keyring: context.keyring, space, asker };
    const approvals = deploys
      ? await withJudge((judge) => askAboutUpdate({ ...asking, judge }, environment.id, plan.revision))
      : [];
    return (locked, id) => beginUpdate(locked, id, request, plan, approvals);
  }

  const { steps, named, parameters } = await planOnGrains(context, environment, request);
  await requireServed();
  const { kind, options } = request;
  return async (locked, id) => {
    const sealed = parameters && seal(locked.keyring, 'parameters', parameters);
    await addToHistory(locked, id, { grains: named }, sealed);
    const settings = { options, action: request.kind === 'action' ? request.target : undefined };
    await startOperation(locked, {
      id,
      steps,
      settings,
      ...(kind === 'reconcile' ? { status: 'updating' } : { mode: kind }),
    });
  };
}

/** Deploys the revision that the update under way has previewed, with the same steps. */
export async function applyReviewed(locked: LockedEnvironment): Promise<void> {
  const { environment } = locked;
  const { previewRevision, settings } = environment;
  const { steps } = await loadSteps(locked);
  const id = currentOperation(environment);
  if (previewRevision !== null && settings.parameters !== (await digestParameters(locked, previewRevision)))
    return finishUnchanged(locked, { id, kind: 'update' }, 'failed', [PARAMETER_CHANGED]);
  // The grains as they are, without the preview's working copies.
  await saveEnvironment(locked, { operationId: null });
  const outline = await loadOutline(locked, WORKING_GRAINS);
  const keys = new Set(steps.map(({ key }) => key));
  const scope = {
    deploys: [...keys],
    forced: steps.filter(({ forced }) => forced).map(({ key }) => key),
    removals: outline.filter(({ key, isListed }) => !isListed && keys.has(key)).map(({ key }) => key),
  };
  await runSteps(locked, {
    id,
    settings,
    revision: previewRevision ?? undefined,
    steps: changeSteps(outline, scope),
  });
}

const PARAMETER_CHANGED = {
  code: 'parameter_changed',
  message: 'A parameter that the blueprint reads has changed since the preview, so nothing was deployed.',
  hint: 'Send the update again, for a fresh preview.',
};

/** Sensitive parameters are left out: they get rotated, and no preview shows them. */
async function digestParameters(
  { tx, keyring, space, environment }: LockedEnvironment,
  revision: number,
): Promise<string> {
  const nodes = await loadNodes(tx, keyring, environment.id, revision);
  const names = nodes.flatMap(({ path, nodeDefinition }) => readingOf(path, nodeDefinition).reads.params);
  const values = Object.entries(await loadParameters(tx, keyring, space.id, names, environment.id));
  const plain = values.flatMap(([name, { data, sensitive }]) =>
    sensitive ? [] : stringifyJson([name, data]),
  );
  return createHash('sha256').update(plain.sort().join()).digest('base64');
}

function isUpdate(request: OperationRequest): request is OperationRequest & UpdateRequest {
  return request.kind === 'update' || request.kind === 'preview';
}

async function beginUpdate(
  locked: LockedEnvironment,
  id: string,
  request: OperationRequest & UpdateRequest,
  plan: UpdatePlan,
  approvals: NewApproval[],
): Promise<void> {
  const { kind, reviewsRemoval, options, isFromMember } = request;
  const review = reviewsRemoval ? plan.removesGrains : request.review;
  const allowRemoval = reviewsRemoval ? review : request.allowRemoval;
  const { tx, keyring, environment } = locked;
  if (kind === 'update') await dropUnusedBindings(tx, keyring, environment.id);
  const takesAway = kind === 'update' && plan.losses.outputs.length + plan.losses.grains.length > 0;
  if (takesAway) await spareUsers(locked, plan.losses);
  await addToHistory(locked, id, {
    grains: plan.amended,
    ...(reviewsRemoval && review && { review, allow_removal: true }),
  });
  const revision = await insertRevision(locked, plan.revision);
  if (kind === 'update' && plan.hidesInput)
    await tx.environment.updateMany({ where: { id: environment.id }, data: { exposedUntil: new Date() } });
  if (environment.status === 'terminating_failed') return correctTeardown(locked, id, revision, plan);

  const settings: OperationSettings = {
    options,
    allowsRemoval: allowRemoval === true && !isPartial(options),
    passesGates: !isFromMember,
    ...(takesAway && { takesAway }),
  };
  await saveEnvironment(locked, { previewRevision: revision });
  const start = { review: review === true, scope: plan.scope };
  if (approvals.length === 0) await startUpdate(locked, id, { ...start, kind, settings });
  else await holdOperation(locked, id, { ...settings, hold: { ...start, kind: 'update' } }, approvals);
}

interface UpdateStart {
  kind: UpdateRequest['kind'];
  review: boolean;
  scope: UpdatePlan['scope'];
  settings: OperationSettings;
}

/** Starts to preview or to deploy the environment's `previewRevision`. */
export async function startUpdate(
  locked: LockedEnvironment,
  id: string,
  { kind, review, scope, settings }: UpdateStart,
): Promise<void> {
  const revision = wantedRevision(locked);
  if (review) settings.parameters = await digestParameters(locked, revision);
  const steps = changeSteps(await loadOutline(locked, WORKING_GRAINS), scope);
  await startOperation(locked, {
    ...{ id, revision, steps, settings },
    mode: kind === 'preview' || review ? 'preview' : 'change',
    status: kind === 'update' ? 'updating' : undefined,
  });
}

/** After a failed teardown nothing is deployed: the next attempt to end the environment uses the changes. */
async function correctTeardown(
  locked: LockedEnvironment,
  id: string,
  revision: number,
  plan: UpdatePlan,
): Promise<void> {
  const { tx, environment } = locked;
  await markStarted(locked, id, { revisionBefore: environment.revision, revisionAfter: revision });
  await saveEnvironment(locked, { revision, version: environment.version + 1 });
  await tx.grain.updateMany({
    where: { environmentId: environment.id, key: { in: plan.redefined } },
    data: { revision },
  });
  await updateTeardownInputs(locked, plan.corrections);
  await markFinished(locked, id, 'succeeded');
}

/** What the request turned out to name. */
async function addToHistory(
  { tx }: LockedEnvironment,
  id: string,
  { grains, ...more }: { grains: string[] | UpdatePlan['amended']; review?: true; allow_removal?: true },
  parameters?: string,
): Promise<void> {
  const added = { ...more, ...(grains.length > 0 && { grains }) };
  if (Object.keys(added).length === 0 && parameters === undefined) return;
  const stored = await tx.operation.findUniqueOrThrow({ where: { id }, select: { options: true } });
  const options = { ...(JSON.parse(stored.options) as JsonObject), ...added };
  await tx.operation.updateMany({ where: { id }, data: { parameters, options: JSON.stringify(options) } });
}
