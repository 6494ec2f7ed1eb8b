import { credentialNames } from '../../access/credentials.ts';
import { loadParameters } from '../../access/parameters.ts';
import type { Caller } from '../../access/people/caller.ts';
import { may } from '../../access/people/permissions.ts';
import { loadRouter } from '../../agents/routing.ts';
import { isSameValue, type Values } from '../../blueprint/scope.ts';
import { WorkBudget } from '../../blueprint/work-budget.ts';
import type { PinnedOrigin } from '../../catalog/pins.ts';
import type { EnvironmentStatus, Space } from '../../db/generated/client.ts';
import type { JsonObject } from '../../json.ts';
import { withSecretsMasked } from '../../masking/problems.ts';
import type { ServerContext } from '../context.ts';
import type { Corrections } from '../engine/reread-inputs.ts';
import { enclosingEntry, type GraphNode } from '../model/graph.ts';
import { unseal } from '../model/sealed.ts';
import { attributesOf, readingOf, type ResolvedValues, secretsIn } from '../model/values.ts';
import { notFound } from '../views/environment.ts';
import { amendGrain, type GrainUpdate, type StoredNode } from './amend-grain.ts';
import { checkPaths } from './check-paths.ts';
import { chooseGrain, requireStatus } from './choose-grains.ts';
import { dryRender, type DryRun, inGrain, refuseIfAny } from './dry-render.ts';
import { checkInputs } from './inputs.ts';
import { homeOf, pinKnownSources } from './pin-sources.ts';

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
  amended: GraphNode[];
  pins: PinnedOrigin[];
  /** The grains that were amended, or read a changed input. */
  affected: string[];
  /** Those that its grains would go to. */
  agents: string[];
}

/** Makes the checks that a launch makes, so that a refused update changes nothing. */
export async function planUpdate(
  context: ServerContext,
  space: Space,
  id: string,
  request: UpdateRequest,
  caller: Caller,
): Promise<UpdatePlan> {
  const {
    db: { prisma },
    keyring,
    catalog,
  } = context;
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

  const nodes = environment.grains.map(
    ({ path, position, dependsOn, definition, scope, shown, result }): StoredNode => ({
      ...{ path, position, dependsOn },
      role: unseal(keyring, 'definition', definition),
      scope: scope === null ? undefined : unseal(keyring, 'scope', scope),
      shown: shown === null ? undefined : unseal(keyring, 'shown', shown),
      result: result === null ? undefined : unseal(keyring, 'result', result),
    }),
  );
  const parameters = nodes.flatMap(({ path, role }) => readingOf(path, role).reads.params);
  const known: ResolvedValues = {
    work,
    inputs: given,
    params: await loadParameters(prisma, keyring, space.id, parameters, id),
    results: new Map(),
    attributes: attributesOf(environment, space),
    now: new Date().toISOString(),
  };

  const amended = new Set<StoredNode>();
  const ownInputs = new Map<string, JsonObject>();
  const pins: PinnedOrigin[] = [];
  for (const update of request.grains) {
    const node = chooseGrain(id, nodes, update.ref);
    const amendment = await withSecretsMasked(
      [...secretsIn(known), ...(node.shown?.secrets ?? [])],
      amendGrain(catalog, space, { ...environment, known }, node, update),
    );
    node.role = amendment.role;
    pins.push(...amendment.pins);
    amended.add(node);
    ownInputs.set(node.path, { ...ownInputs.get(node.path), ...update.inputs });
  }

  const dryRuns = await dryRender(nodes, known, {
    router: await loadRouter(prisma, space),
    credentials: await credentialNames(prisma, space.id),
  });
  refuseIfAny(
    dryRuns.flatMap((grain) => (nestsAnother(grain, nodes) ? [inGrain(grain.node, OTHER_BLUEPRINT)] : [])),
    known,
  );
  pins.push(
    ...(await pinKnownSources(catalog, space, dryRuns, [...environment.pins, ...pins], homeOf(environment))),
  );
  await checkPaths(prisma, dryRuns, pins, known);

  const readsChange = ({ path, role }: GraphNode): boolean =>
    role.type !== 'exit' && enclosingEntry(path) === '' && role.definition.reads.inputs.some(isChanged);
  return {
    pins,
    corrections: { inputs: Object.fromEntries(named), grains: ownInputs },
    revision: environment.revision,
    inputs: given,
    amended: [...amended],
    agents: dryRuns.flatMap(({ agent }) => agent ?? []),
    affected: nodes.filter((node) => amended.has(node) || readsChange(node)).map(({ path }) => path),
  };
}

const OTHER_BLUEPRINT = {
  code: 'graph_changed',
  message: "It would nest another blueprint, and an environment's grains cannot change.",
  hint: 'Launch another environment with this value.',
};

function nestsAnother({ node, shown }: DryRun, nodes: StoredNode[]): boolean {
  const before = node.role.type === 'entry' ? nodes.find(({ path }) => path === node.path)?.shown : undefined;
  return (
    before !== undefined &&
    shown !== undefined &&
    JSON.stringify(before.sources) !== JSON.stringify(shown.sources)
  );
}
