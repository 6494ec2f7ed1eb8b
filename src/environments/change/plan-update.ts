import { credentialNames } from '../../access/credentials.ts';
import { loadParameters } from '../../access/parameters.ts';
import type { Caller } from '../../access/people/caller.ts';
import { may } from '../../access/people/permissions.ts';
import { isSameValue, type Values } from '../../blueprint/scope.ts';
import { WorkBudget } from '../../blueprint/work-budget.ts';
import type { PinnedOrigin } from '../../catalog/pins.ts';
import type { EnvironmentStatus, Space } from '../../db/generated/client.ts';
import type { JsonObject } from '../../json.ts';
import { loadRouter } from '../agents/routing.ts';
import { enclosingEntry, type Member } from '../graph.ts';
import { checkInputs } from '../inputs.ts';
import { attributesOf, type Known, readingOf, secretsIn } from '../known.ts';
import { checkPaths } from '../launch/check-paths.ts';
import { inGrain, refuseIfAny, rehearse, type Rehearsed } from '../launch/rehearse.ts';
import type { Corrections } from '../lifecycle/reread-inputs.ts';
import { homeOf, pinRehearsed } from '../pin-sources.ts';
import { withSecretsMasked } from '../runs/mask-problem.ts';
import { unseal } from '../sealed.ts';
import { notFound } from '../views/environment.ts';
import type { Yard } from '../yard.ts';
import { amendGrain, type GrainUpdate, type StoredMember } from './amend-grain.ts';
import { chooseGrain, requireStatus } from './choose-grains.ts';

export const UPDATABLE: EnvironmentStatus[] = ['active', 'active_with_error', 'terminating_failed'];

export interface UpdateRequest {
  inputs: JsonObject;
  grains: GrainUpdate[];
}

/** An update that has passed every check. */
export interface UpdatePlan {
  /** The environment's, when it was read. */
  revision: number;
  inputs: Values;
  /** All that the request names, since a value that the environment already has may never have been deployed. */
  corrections: Corrections;
  amended: Member[];
  pins: PinnedOrigin[];
  /** The grains that were amended, or read a changed input. */
  affected: string[];
  /** Those that its grains would go to. */
  agents: string[];
}

/** Makes the checks that a launch makes, so that a refused update changes nothing. */
export async function planUpdate(
  yard: Yard,
  space: Space,
  id: string,
  request: UpdateRequest,
  caller: Caller,
): Promise<UpdatePlan> {
  const {
    db: { prisma },
    keyring,
    catalog,
  } = yard;
  const environment = await prisma.environment.findUnique({
    where: { id, spaceId: space.id },
    include: { grains: { orderBy: { position: 'asc' } }, pins: true },
  });
  if (!environment) throw notFound(space, id);
  requireStatus(environment.status, UPDATABLE, 'updated');

  const before = unseal(keyring, 'inputs', environment.inputs);
  const declared = unseal(keyring, 'declarations', environment.declarations).inputs;
  const work = new WorkBudget();
  const given = await checkInputs(prisma, keyring, space.id, declared, request.inputs, {
    work,
    earlier: before,
    isFromMember: () => !may(caller, 'developer', { spaceId: space.id }),
  });
  const isChanged = (name: string): boolean => !isSameValue(given[name], before[name]);
  const named = Object.entries(given).filter(
    ([name]) => isChanged(name) || Object.hasOwn(request.inputs, name),
  );

  const members = environment.grains.map(
    ({ path, position, dependsOn, definition, scope, shown, result }): StoredMember => ({
      ...{ path, position, dependsOn },
      role: unseal(keyring, 'definition', definition),
      scope: scope === null ? undefined : unseal(keyring, 'scope', scope),
      shown: shown === null ? undefined : unseal(keyring, 'shown', shown),
      result: result === null ? undefined : unseal(keyring, 'result', result),
    }),
  );
  const parameters = members.flatMap(({ path, role }) => readingOf(path, role).reads.params);
  const known: Known = {
    work,
    inputs: given,
    params: await loadParameters(prisma, keyring, space.id, parameters, id),
    results: new Map(),
    attributes: attributesOf(environment, space),
    now: new Date().toISOString(),
  };

  const amended = new Set<StoredMember>();
  const ownInputs = new Map<string, JsonObject>();
  const pins: PinnedOrigin[] = [];
  for (const update of request.grains) {
    const member = chooseGrain(id, members, update.ref);
    const amendment = await withSecretsMasked(
      [...secretsIn(known), ...(member.shown?.secrets ?? [])],
      amendGrain(catalog, space, { ...environment, known }, member, update),
    );
    member.role = amendment.role;
    pins.push(...amendment.pins);
    amended.add(member);
    ownInputs.set(member.path, { ...ownInputs.get(member.path), ...update.inputs });
  }

  const rehearsed = await rehearse(members, known, {
    router: await loadRouter(prisma, space),
    credentials: await credentialNames(prisma, space.id),
  });
  refuseIfAny(
    rehearsed.flatMap((grain) =>
      nestsAnother(grain, members) ? [inGrain(grain.member, OTHER_BLUEPRINT)] : [],
    ),
    known,
  );
  pins.push(
    ...(await pinRehearsed(catalog, space, rehearsed, [...environment.pins, ...pins], homeOf(environment))),
  );
  await checkPaths(prisma, rehearsed, pins, known);

  const readsChange = ({ path, role }: Member): boolean =>
    role.type !== 'exit' && enclosingEntry(path) === '' && role.definition.reads.inputs.some(isChanged);
  return {
    pins,
    corrections: { inputs: Object.fromEntries(named), grains: ownInputs },
    revision: environment.revision,
    inputs: given,
    amended: [...amended],
    agents: rehearsed.flatMap(({ agent }) => agent ?? []),
    affected: members.filter((member) => amended.has(member) || readsChange(member)).map(({ path }) => path),
  };
}

const OTHER_BLUEPRINT = {
  code: 'graph_changed',
  message: "It would nest another blueprint, and an environment's grains cannot change.",
  hint: 'Launch another environment with this value.',
};

function nestsAnother({ member, shown }: Rehearsed, members: StoredMember[]): boolean {
  const before =
    member.role.type === 'entry' ? members.find(({ path }) => path === member.path)?.shown : undefined;
  return (
    before !== undefined &&
    shown !== undefined &&
    JSON.stringify(before.sources) !== JSON.stringify(shown.sources)
  );
}
