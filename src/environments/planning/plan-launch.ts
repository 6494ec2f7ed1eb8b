import { loadParameters } from '../../access/parameters.ts';
import type { Caller } from '../../access/people/caller.ts';
import { may } from '../../access/people/permissions.ts';
import type { CronSchedule } from '../../blueprint/cron.ts';
import { decodeText } from '../../blueprint/decode.ts';
import { LIMITS } from '../../blueprint/limits.ts';
import type { Blueprint } from '../../blueprint/model.ts';
import { createRenderer } from '../../blueprint/renderer.ts';
import { WorkBudget } from '../../blueprint/work-budget.ts';
import type { BlueprintOrigin } from '../../catalog/blueprints.ts';
import { loadPolicy, lockPolicy, type Policy } from '../../catalog/policies.ts';
import { warnOfFailedSyncs } from '../../catalog/repositories.ts';
import { NOT_A_BLUEPRINT } from '../../catalog/summary.ts';
import type { Queries } from '../../db/database.ts';
import type { Space } from '../../db/generated/client.ts';
import { checkGivenInputs } from '../../inputs/check.ts';
import { asText } from '../../json-text.ts';
import type { JsonObject } from '../../json.ts';
import { MASK } from '../../masking/masker.ts';
import { type Problem, Refusal } from '../../problem.ts';
import type { ServerContext } from '../context.ts';
import type { AttachmentRequest } from '../model/attachments.ts';
import type { BoundValues } from '../model/bound.ts';
import { type GraphNode, newId } from '../model/graph.ts';
import { outputsByReference, type References } from '../model/references.ts';
import type { EnvironmentTag, Tag } from '../model/tags.ts';
import { attributesOf, type ResolvedValues } from '../model/values.ts';
import { LIVE } from '../status.ts';
import { planAttachments, type PlannedAttachments } from './attachments.ts';
import { type BlueprintChoice, checkBlueprint, type Checked, IsWorkflow } from './check.ts';
import { inGrain, refuseIfAny } from './dry-render.ts';
import { expand } from './expand.ts';
import { checkInputs } from './inputs.ts';
import { type Preflight, preflight } from './preflight.ts';
import { chooseReferences, narrowReferences } from './references.ts';
import { checkProtection, type Schedule, scheduledEnd } from './schedule.ts';
import { chooseTags, systemTags, warnOfSystemTags } from './tags.ts';

export type Label = Record<'key' | 'value', string>;

export interface LaunchRequest extends Schedule {
  blueprint: BlueprintChoice;
  name?: string;
  description?: string;
  inputs: JsonObject;
  /** Among `inputs`, `""` is a value. */
  hasExactInputs?: boolean;
  /** The id or the name of a published environment, for each of the blueprint's `env_references`. */
  references?: Record<string, string>;
  /** The live environment that this plan only stands in for. What that uses need not be published any more. */
  standsFor?: string;
  /** Who asks. */
  actor: string;
  ownerEmail: string;
  automation: boolean;
  collaborators: string[];
  /** The collaborators who may look but not operate. */
  viewers?: string[];
  allSpaceMembers: boolean;
  /** That of the limited token that asks. */
  pipeline?: string;
  labels: Label[];
  tags: Tag[];
  /** It is not launched while another live environment has its name. */
  needsOwnName?: true;
  isProtected?: boolean;
  driftSchedule?: CronSchedule | null;
  /** A Space Member chose the inputs, although the caller is none. */
  isFromMember?: boolean;
  attachments?: AttachmentRequest[];
}

/** A launch that has passed every check. */
export interface LaunchPlan extends Preflight {
  identity: {
    id: string;
    name: string;
    blueprintName: string;
    ownerEmail: string;
    launchedByMember: boolean;
  };
  blueprint: Blueprint;
  text: string;
  home?: BlueprintOrigin;
  nodes: GraphNode[];
  resolved: ResolvedValues;
  references: References;
  labels: Label[];
  tags: EnvironmentTag[];
  attachments: PlannedAttachments['settings'];
  policy: Policy;
  startedAt: Date;
  scheduledEndAt?: Date;
  /** For a workflow's run. */
  run?: { timeoutMinutes: number; boundEnvironmentId?: string };
  warnings: Problem[];
  /** For the launch's reply: fallback agents, and repositories that may be out of date. */
  notices: Problem[];
}

/** Refuses whatever can be known to fail before anything runs, cheapest checks first. */
export async function planLaunch(
  context: ServerContext,
  space: Space,
  request: LaunchRequest,
  caller: Caller,
  run?: { checked: Checked; bound?: BoundValues },
): Promise<LaunchPlan> {
  const {
    db: { prisma },
    keyring,
    catalog,
  } = context;
  const { blueprint, home, ...file } =
    run?.checked ?? (await checkBlueprint(context, space, request.blueprint));
  if (blueprint?.workflow && !run) throw new IsWorkflow(file.name);
  if (!blueprint || file.missing.length > 0) throw new Refusal('invalid', [...file.errors, ...file.missing]);
  if (blueprint.environment && !('home' in request.blueprint)) throw new Refusal('invalid', NOT_A_BLUEPRINT);

  const id = newId();
  const identity = {
    id,
    name: request.name ?? `${file.name}-${id}`,
    blueprintName: file.name,
    ownerEmail: request.ownerEmail,
    launchedByMember: request.isFromMember === true || !may(caller, 'developer', { spaceId: space.id }),
  };
  const policy = await loadPolicy(prisma, space.id, { name: file.name, repository: home?.store });
  const startedAt = new Date();
  const scheduledEndAt = scheduledEnd(request, policy, startedAt);
  if (request.isProtected) checkProtection(policy, caller, space.id);
  await requireRoom(prisma, space.id, { identity, home, policy });
  const chosen = await chooseReferences(context, space, {
    declared: blueprint.references,
    given: request.references,
    earlier:
      request.standsFor === undefined
        ? undefined
        : { environmentId: request.standsFor, references: {}, current: {}, keepsValues: false },
  });
  const work = new WorkBudget();
  const resolved: ResolvedValues = {
    ...run?.bound,
    work,
    inputs: await checkInputs(prisma, keyring, space.id, blueprint.inputs, request.inputs, {
      work,
      isExact: () => request.hasExactInputs,
      isFromMember: () => identity.launchedByMember,
    }),
    params: await loadParameters(prisma, keyring, space.id, blueprint.parameters),
    references: outputsByReference(chosen),
    results: new Map(),
    attributes: attributesOf(identity, space),
    now: new Date().toISOString(),
  };
  await checkGivenInputs(context, blueprint.inputs, resolved.inputs, {
    spaceId: space.id,
    actor: caller.email,
    environmentId: request.standsFor,
  });
  const labels = [...renderLabels(blueprint, resolved, request.labels), ...request.labels];
  const customTags = await chooseTags(
    prisma,
    space.id,
    { name: file.name, repository: home?.store },
    { given: request.tags, isFromMember: identity.launchedByMember },
  );
  const attached = await planAttachments(
    context,
    space.id,
    {
      requests: request.attachments,
      labels: run ? undefined : labels,
      isFromMember: identity.launchedByMember,
    },
    caller,
  );
  const expanded = await expand(context, space, { blueprint, home, resolved });
  refuseIfAny([...expanded.errors, ...expanded.missing, ...expanded.undecided], expanded.resolved);
  const references = narrowReferences(chosen, blueprint, expanded.nodes);

  const { dryRuns, pins, secrets } = await preflight(
    context,
    space,
    { ...expanded, home, declared: blueprint.inputs },
    { stored: [], added: expanded.pins },
  );
  return {
    ...{ identity, blueprint, home, labels, pins, secrets, dryRuns, policy, startedAt, scheduledEndAt },
    text: decodeText(file.content),
    tags: [...systemTags(resolved.attributes), ...customTags],
    references,
    attachments: attached.settings,
    nodes: expanded.nodes,
    resolved: expanded.resolved,
    warnings: [...file.warnings, ...expanded.warnings],
    notices: [
      ...attached.warnings,
      ...warnOfSystemTags(request.tags),
      ...dryRuns
        .flatMap(({ node, fallback }) => (fallback ? inGrain(node, fallback) : []))
        .slice(0, LIMITS.problems),
      ...(await warnOfFailedSyncs(catalog, space, [...(home ? [home] : []), ...pins])),
    ],
  };
}

/** The blueprint's labels, less those that the launch gives itself. */
function renderLabels(blueprint: Blueprint, resolved: ResolvedValues, given: Label[]): Label[] {
  const render = createRenderer({ ...resolved, grains: {} }, {}, resolved.work);
  return blueprint.labels
    .filter(({ key }) => !given.some((label) => label.key === key))
    .map(({ key, value }) => {
      const { data, sensitive } = render.value(value);
      // Labels are searched as jsonb, which holds neither NUL nor half a surrogate pair.
      return { key, value: sensitive ? MASK : asText(data).replaceAll('\0', '').toWellFormed() };
    });
}

/** Refuses a launch that the blueprint's policy has no room for. In a transaction, other launches wait for its end. */
export async function requireRoom(
  queries: Queries,
  spaceId: number,
  { identity: { id, blueprintName }, home, policy }: Pick<LaunchPlan, 'identity' | 'home' | 'policy'>,
): Promise<void> {
  if (!home || policy.maxActive === null) return;
  await lockPolicy(queries, spaceId, { name: blueprintName, repository: home.store });
  const others = await queries.environment.count({
    where: { spaceId, repositoryName: home.store, blueprintName, status: { in: LIVE }, id: { not: id } },
  });
  if (others < policy.maxActive) return;
  throw new Refusal('conflict', {
    code: 'too_many_environments',
    message: `The policy of "${blueprintName}" limits its active environments to ${String(policy.maxActive)}, and it has ${String(others)}.`,
    hint: 'End one, or raise max_active_environments.',
  });
}
