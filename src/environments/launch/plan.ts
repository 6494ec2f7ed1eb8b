import { credentialNames } from '../../access/credentials.ts';
import { MASK } from '../../access/masking.ts';
import { loadParameters } from '../../access/parameters.ts';
import type { Caller } from '../../access/people/caller.ts';
import { may } from '../../access/people/permissions.ts';
import { decodeText } from '../../blueprint/decode.ts';
import { LIMITS } from '../../blueprint/limits.ts';
import type { Blueprint } from '../../blueprint/model.ts';
import { createRenderer } from '../../blueprint/renderer.ts';
import { WorkBudget } from '../../blueprint/work-budget.ts';
import type { Home } from '../../catalog/blueprints.ts';
import type { PinnedOrigin } from '../../catalog/pins.ts';
import { loadPolicy, type Policy } from '../../catalog/policies.ts';
import { warnOfFailedSyncs } from '../../catalog/repositories.ts';
import type { Space } from '../../db/generated/client.ts';
import { asText } from '../../json-text.ts';
import { type Problem, Refusal } from '../../problem.ts';
import { loadRouter } from '../agents/routing.ts';
import { checkBlueprint } from '../check.ts';
import type { Member } from '../graph.ts';
import { newId } from '../ids.ts';
import { checkInputs } from '../inputs.ts';
import { attributesOf, type Known } from '../known.ts';
import { pinRehearsed } from '../pin-sources.ts';
import { scheduledEnd } from '../schedule.ts';
import type { Yard } from '../yard.ts';
import { checkPaths } from './check-paths.ts';
import { expand } from './expand.ts';
import { inGrain, refuseIfAny, rehearse, type Rehearsed } from './rehearse.ts';
import type { Label, LaunchRequest } from './request.ts';
import { requireRoom } from './room.ts';

/** A launch that has passed every check. */
export interface Plan {
  identity: {
    id: string;
    name: string;
    blueprintName: string;
    ownerEmail: string;
    launchedByMember: boolean;
  };
  blueprint: Blueprint;
  text: string;
  home?: Home;
  members: Member[];
  known: Known;
  rehearsed: Rehearsed[];
  labels: Label[];
  pins: PinnedOrigin[];
  policy: Policy;
  startedAt: Date;
  scheduledEndAt?: Date;
  warnings: Problem[];
  /** For the launch's reply: fallback agents, and repositories that may be out of date. */
  notices: Problem[];
}

/** Refuses whatever can be known to fail before anything runs, cheapest checks first. */
export async function planLaunch(
  yard: Yard,
  space: Space,
  request: LaunchRequest,
  caller: Caller,
): Promise<Plan> {
  const {
    db: { prisma },
    keyring,
    catalog,
  } = yard;
  const { blueprint, home, ...file } = await checkBlueprint(yard, space, request.blueprint);
  if (!blueprint || file.missing.length > 0) throw new Refusal('invalid', [...file.errors, ...file.missing]);

  const id = newId();
  const identity = {
    id,
    name: request.name ?? `${file.name}-${id}`,
    blueprintName: file.name,
    ownerEmail: request.ownerEmail,
    launchedByMember: !may(caller, 'developer', { spaceId: space.id }),
  };
  const policy = await loadPolicy(prisma, space.id, { name: file.name, repository: home?.store });
  const startedAt = new Date();
  const scheduledEndAt = scheduledEnd(request, policy, startedAt);
  await requireRoom(prisma, space.id, { identity, home, policy });
  const work = new WorkBudget();
  const known: Known = {
    work,
    inputs: await checkInputs(prisma, keyring, space.id, blueprint.inputs, request.inputs, {
      work,
      isFromMember: () => identity.launchedByMember,
    }),
    params: await loadParameters(prisma, keyring, space.id, blueprint.parameters),
    results: new Map(),
    attributes: attributesOf(identity, space),
    now: new Date().toISOString(),
  };
  const labels = [...renderLabels(blueprint, known, request.labels), ...request.labels];
  const expanded = await expand(yard, space, { blueprint, home, known });
  refuseIfAny([...expanded.errors, ...expanded.missing, ...expanded.undecided], expanded.known);

  const available = {
    router: await loadRouter(prisma, space),
    credentials: await credentialNames(prisma, space.id),
  };
  const rehearsed = await rehearse(expanded.members, expanded.known, available);
  const pins = [...expanded.pins, ...(await pinRehearsed(catalog, space, rehearsed, expanded.pins, home))];
  await checkPaths(prisma, rehearsed, pins, expanded.known);
  return {
    ...{ identity, blueprint, home, labels, pins, rehearsed, policy, startedAt, scheduledEndAt },
    text: decodeText(file.content),
    members: expanded.members,
    known: expanded.known,
    warnings: [...file.warnings, ...expanded.warnings],
    notices: [
      ...rehearsed
        .flatMap(({ member, fallback }) => (fallback ? inGrain(member, fallback) : []))
        .slice(0, LIMITS.problems),
      ...(await warnOfFailedSyncs(catalog, space, [...(home ? [home] : []), ...pins])),
    ],
  };
}

/** The blueprint's labels, less those that the launch gives itself. */
function renderLabels(blueprint: Blueprint, known: Known, given: Label[]): Label[] {
  const render = createRenderer({ ...known, grains: {} }, {}, known.work);
  return blueprint.labels
    .filter(({ key }) => !given.some((label) => label.key === key))
    .map(({ key, value }) => {
      const { data, sensitive } = render.value(value);
      // Labels are searched as jsonb, which holds neither NUL nor half a surrogate pair.
      return { key, value: sensitive ? MASK : asText(data).replaceAll('\0', '').toWellFormed() };
    });
}
