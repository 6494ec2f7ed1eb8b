import { loadParameters } from '../../access/parameters.ts';
import { WorkBudget } from '../../blueprint/work-budget.ts';
import type { PinnedOrigin } from '../../catalog/pins.ts';
import type { Environment, Space } from '../../db/generated/client.ts';
import type { JsonObject } from '../../json.ts';
import { withSecretsMasked } from '../../masking/problems.ts';
import type { ServerContext } from '../context.ts';
import { type KeyedNode, shownPath } from '../model/graph.ts';
import type { GrainUpdate, OperationRequest, UpdateRequest } from '../model/operations.ts';
import { outputsByReference } from '../model/references.ts';
import { attributesOf, readingOf, type ResolvedValues, secretsIn } from '../model/values.ts';
import { listGrainNames, type NewRevision } from '../store/revisions.ts';
import { amendGrain, type DeployedGrain, tracksBranch } from './amend-grain.ts';
import type { Pinned } from './changed-files.ts';
import { chooseGrain } from './choose-grains.ts';
import { IsWorkflow } from './check.ts';
import { type DryRun, refuseIfAny } from './dry-render.ts';
import { expand } from './expand.ts';
import { checkUpdatedInputs } from './inputs.ts';
import { matchGrains } from './match-grains.ts';
import { preflight } from './preflight.ts';
import { chooseReferences, type Chosen, narrowReferences } from './references.ts';
import type { Baseline } from './update-target.ts';

export interface Planning {
  context: ServerContext;
  space: Space;
  environment: Environment;
  request: OperationRequest & UpdateRequest;
  /** Who asks. */
  actor: string;
  current: Baseline;
  grains: DeployedGrain[];
}

/** The next revision, rendered with placeholders for outputs. */
export interface Draft {
  revision: NewRevision;
  /** For the history. It names the grains' own inputs, whose values may be secrets. */
  amended: { path: string; commit: string | null; inputs: string[] }[];
  dryRuns: DryRun[];
  /** The keys of the grains that the request amends, with the inputs that it gives them. */
  ownInputs: Map<string, JsonObject>;
  allPins: Pinned[];
}

export async function draftRevision(planning: Planning, baseline: Baseline): Promise<Draft> {
  const { context, space, request } = planning;
  const { blueprintText, declarations, home, pins: kept } = baseline;
  const graph = await resolveGraph(planning, baseline);
  const { nodes, resolved } = graph;
  const references = narrowReferences(graph.chosen, declarations, nodes);
  const { pins: moved, ...amendments } = await amendGrains(planning, baseline, nodes, resolved);
  const { dryRuns, pins, secrets } = await preflight(
    context,
    space,
    { nodes, resolved, home, declared: declarations.inputs, fetchesNow: request.target?.type === 'latest' },
    { stored: kept, added: [...graph.pins, ...moved] },
  );
  return {
    ...{ ...amendments, dryRuns, allPins: [...kept, ...pins] },
    revision: {
      ...{ blueprintText, declarations, home, nodes, pins, secrets, references, inputs: resolved.inputs },
      warnings: [...baseline.warnings, ...graph.warnings],
      keptPins: { revision: baseline.number, keys: kept.map(({ key }) => key) },
    },
  };
}

/** The inputs and the whole graph, with each node matched to a grain and given what that grain was deployed with. */
async function resolveGraph(
  { context, space, environment, request, actor, current, grains }: Planning,
  baseline: Baseline,
): Promise<{
  nodes: KeyedNode[];
  resolved: ResolvedValues;
  chosen: Chosen;
  pins: PinnedOrigin[];
  warnings: Baseline['warnings'];
}> {
  const { db, keyring } = context;
  const { blueprint, home } = baseline;
  if (blueprint?.workflow) throw new IsWorkflow(environment.blueprintName);
  const work = new WorkBudget();
  const parameters =
    blueprint?.parameters ??
    baseline.nodes.flatMap(({ path, nodeDefinition }) => readingOf(path, nodeDefinition).reads.params);
  const chosen = await chooseReferences(context, space, {
    declared: baseline.declarations.references,
    given: request.references,
    earlier: {
      environmentId: environment.id,
      // A rollback goes back to the environments of its revision, but not to outputs that those no longer have.
      references: baseline.references,
      current: current.references,
      keepsValues: environment.status === 'terminating_failed',
    },
  });
  const start: ResolvedValues = {
    work,
    inputs: await checkUpdatedInputs(
      context,
      { spaceId: space.id, actor, environmentId: environment.id },
      request.inputs,
      {
        ...{ work, earlier: baseline.inputs, isFromMember: () => request.isFromMember },
        isExact: () => request.hasExactInputs,
        declared: baseline.declarations.inputs,
        declaredBefore: (blueprint ? current : baseline).declarations.inputs,
      },
    ),
    params: await loadParameters(db.prisma, keyring, space.id, parameters, environment.id),
    references: outputsByReference(chosen),
    results: new Map(),
    attributes: attributesOf(environment, space),
    now: new Date().toISOString(),
  };
  const pinning = {
    home,
    kept: baseline.pins,
    earlier: baseline.nodes,
    fetchesNow: request.target?.type === 'latest',
  };
  const expanded = blueprint && (await expand(context, space, { ...pinning, blueprint, resolved: start }));
  if (expanded)
    refuseIfAny([...expanded.errors, ...expanded.missing, ...expanded.undecided], expanded.resolved);

  const deployed = new Map(grains.map((grain) => [grain.key, grain]));
  const rows = await listGrainNames(db.prisma, environment.id);
  const known = rows.map((row) => {
    const grain = deployed.get(row.key);
    const movedFrom = grain?.wanted.definition.shared['moved-from'];
    return { ...row, path: grain?.path ?? row.path, exists: grain !== undefined, movedFrom };
  });
  const amendments = new Map(
    baseline.nodes.map(({ key, nodeDefinition }) => [key, nodeDefinition.amendments]),
  );
  // A rollback knows which grain each node was, whatever it has been renamed to since.
  const keys = new Map(
    baseline.nodes.map(({ path, key }) => [path, baseline.number === current.number ? undefined : key]),
  );
  const unmatched = expanded?.nodes.map((node) => ({ ...node, key: keys.get(node.path) })) ?? baseline.nodes;
  const nodes = matchGrains(unmatched, known).map((node) => ({
    ...node,
    nodeDefinition: { amendments: amendments.get(node.key), ...node.nodeDefinition },
    scope: deployed.get(node.key)?.scope,
    fallback: deployed.get(node.key)?.fallback,
  }));
  return { resolved: start, pins: [], warnings: [], ...expanded, nodes, chosen };
}

/** Changes `nodes` as the request's `grains` say. With `latest`, a grain that was given a branch of its own follows that. */
async function amendGrains(
  { context, space, environment, request, grains }: Planning,
  { home, pins: stored }: Baseline,
  nodes: KeyedNode[],
  resolved: ResolvedValues,
): Promise<Pick<Draft, 'amended' | 'ownInputs'> & { pins: PinnedOrigin[] }> {
  const surroundings = { status: environment.status, home, pins: stored, resolved };
  const rows = nodes.flatMap((node) => {
    const grain = grains.find(({ key }) => key === node.key);
    return grain ? [{ ...grain, ...node, node }] : [];
  });
  const following = rows
    .filter((row) => request.target?.type === 'latest' && tracksBranch(surroundings, row))
    .map(({ path }): GrainUpdate => ({ ref: { path }, inputs: {} }));

  const result: Awaited<ReturnType<typeof amendGrains>> = { amended: [], ownInputs: new Map(), pins: [] };
  for (const update of [...following, ...request.grains]) {
    const row = chooseGrain(environment.id, rows, update.ref);
    const { nodeDefinition, pins } = await withSecretsMasked(
      [...secretsIn(resolved), ...(row.shown?.secrets ?? [])],
      amendGrain(context.catalog, space, surroundings, row, update),
    );
    row.nodeDefinition = row.node.nodeDefinition = nodeDefinition;
    result.pins.push(...pins);
    result.ownInputs.set(row.key, { ...result.ownInputs.get(row.key), ...update.inputs });
    result.amended.push({
      path: shownPath(row.path),
      commit: pins[0]?.commit ?? null,
      inputs: Object.keys(update.inputs),
    });
  }
  return result;
}
