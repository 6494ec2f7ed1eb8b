import { loadParameters } from '../../access/parameters.ts';
import type { Caller } from '../../access/people/caller.ts';
import { may } from '../../access/people/permissions.ts';
import { isSameValue, type Values } from '../../blueprint/scope.ts';
import { WorkBudget } from '../../blueprint/work-budget.ts';
import type { PinnedOrigin } from '../../catalog/pins.ts';
import type { Space } from '../../db/generated/client.ts';
import type { JsonObject } from '../../json.ts';
import { withSecretsMasked } from '../../masking/problems.ts';
import type { ServerContext } from '../context.ts';
import { enclosingEntry, shownPath, withDependents } from '../model/graph.ts';
import { unseal } from '../model/sealed.ts';
import { attributesOf, readingOf, type ResolvedValues, secretsIn } from '../model/values.ts';
import { hasFailed, requireAccepts } from '../status.ts';
import { type GrainReader, loadGrains, readerOf } from '../store/grains.ts';
import { loadPins, loadRevision, type NewRevision } from '../store/revisions.ts';
import { amendGrain, type GrainUpdate, type StoredNode } from './amend-grain.ts';
import { chooseGrain } from './choose-grains.ts';
import { type DryRun, inGrain, refuseIfAny } from './dry-render.ts';
import { checkInputs } from './inputs.ts';
import { homeOf } from './pin-sources.ts';
import { preflight } from './preflight.ts';

export interface UpdateRequest {
  inputs: JsonObject;
  grains: GrainUpdate[];
}

/** What an update after a failed teardown gives. */
export interface Corrections {
  inputs?: Values;
  /** Grains' own inputs, by path. */
  grains?: ReadonlyMap<string, JsonObject>;
}

/** An update that has passed every check. */
export interface UpdatePlan {
  /** The environment's, when it was read. */
  version: number;
  revision: NewRevision;
  /** All that the request names, since a value that the environment already has may never have been deployed. */
  corrections: Corrections;
  /** The grains that were amended, read a changed input, or have failed to deploy a named one. */
  affected: string[];
  /** For the history. It names the grains' own inputs, whose values may be secrets. */
  changedGrains: { path: string; commit: string | null; inputs: string[] }[];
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
  const environment = await prisma.environment.findUniqueOrThrow({ where: { id } });
  requireAccepts(environment.status, 'updated');
  const revision = await loadRevision(prisma, id, environment.revision);
  const stored = await loadPins(prisma, keyring, id, revision.number);
  const home = homeOf(environment, revision);

  const before = unseal(keyring, 'inputs', revision.inputs);
  const declared = unseal(keyring, 'declarations', revision.declarations).inputs;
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

  const nodes = await loadNodes(readerOf(prisma, keyring, id));
  const parameters = nodes.flatMap(
    ({ path, nodeDefinition }) => readingOf(path, nodeDefinition).reads.params,
  );
  const resolved: ResolvedValues = {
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
  const changedGrains: UpdatePlan['changedGrains'] = [];
  for (const update of request.grains) {
    const node = chooseGrain(id, nodes, update.ref);
    const amendment = await withSecretsMasked(
      [...secretsIn(resolved), ...(node.shown?.secrets ?? [])],
      amendGrain(catalog, space, { status: environment.status, home, pins: stored, resolved }, node, update),
    );
    node.nodeDefinition = amendment.nodeDefinition;
    pins.push(...amendment.pins);
    amended.add(node);
    changedGrains.push({
      path: shownPath(node.path),
      commit: amendment.pins[0]?.commit ?? null,
      inputs: Object.keys(update.inputs),
    });
    ownInputs.set(node.path, { ...ownInputs.get(node.path), ...update.inputs });
  }

  const { dryRuns, ...checked } = await preflight(
    context,
    space,
    { nodes, resolved, home },
    { stored, added: pins },
  );
  refuseIfAny(
    dryRuns.flatMap((grain) => (nestsAnother(grain, nodes) ? [inGrain(grain.node, OTHER_BLUEPRINT)] : [])),
    resolved,
  );

  const readersOf = (isMeant: (input: string) => boolean): string[] =>
    nodes
      .filter(
        ({ path, nodeDefinition }) =>
          nodeDefinition.type !== 'exit' &&
          enclosingEntry(path) === '' &&
          nodeDefinition.definition.reads.inputs.some(isMeant),
      )
      .map(({ path }) => path);
  // A value that the environment already has may not have reached a grain that failed or was denied.
  const behindNamed = withDependents(
    nodes,
    readersOf((name) => Object.hasOwn(request.inputs, name)),
  );
  const behind = nodes.filter((node) => hasFailed(node) && behindNamed.has(node.path));
  return {
    corrections: { inputs: Object.fromEntries(named), grains: ownInputs },
    version: environment.version,
    revision: { ...checked, inputs: given, nodes: [...amended] },
    agents: dryRuns.flatMap(({ agent }) => agent ?? []),
    affected: [...[...amended, ...behind].map(({ path }) => path), ...readersOf(isChanged)],
    changedGrains,
  };
}

async function loadNodes(reader: GrainReader): Promise<StoredNode[]> {
  const nodes: StoredNode[] = [];
  for (const { wanted: nodeDefinition, sealedShown, ...grain } of await loadGrains(reader))
    nodes.push({
      ...grain,
      nodeDefinition,
      shown: sealedShown === null ? undefined : await reader.values.open('shown', sealedShown),
    });
  return nodes;
}

const OTHER_BLUEPRINT = {
  code: 'graph_changed',
  message: "It would nest another blueprint, and an environment's grains cannot change.",
  hint: 'Launch another environment with this value.',
};

function nestsAnother({ node, shown }: DryRun, nodes: StoredNode[]): boolean {
  const before =
    node.nodeDefinition.type === 'entry' ? nodes.find(({ path }) => path === node.path)?.shown : undefined;
  return (
    before !== undefined &&
    shown !== undefined &&
    JSON.stringify(before.sources) !== JSON.stringify(shown.sources)
  );
}
