import { originKey, pinKey, type Source } from '../../blueprint/source.ts';
import { checkName, findJsonFault } from '../../blueprint/text-checks.ts';
import type { BlueprintOrigin } from '../../catalog/blueprints.ts';
import type { Catalog, SpaceRef } from '../../catalog/catalog.ts';
import { type PinnedOrigin, pinOrigin } from '../../catalog/pins.ts';
import type { EnvironmentStatus, Pin } from '../../db/generated/client.ts';
import { executedKind } from '../../grains/kinds.ts';
import type { JsonObject } from '../../json.ts';
import { type Problem, Refusal } from '../../problem.ts';
import type { GraphNode, NodeDefinition } from '../model/graph.ts';
import type { GrainUpdate } from '../model/operations.ts';
import type { MaskedInputs } from '../model/sealed.ts';
import { readingOf, type ResolvedValues, scopeFor } from '../model/values.ts';
import { type CurrentGrain, type GrainReader, loadGrains } from '../store/grains.ts';
import { inGrain } from './dry-render.ts';
import { withOwn } from './render-step.ts';
import { rendererFor } from './prepare.ts';

export interface DeployedGrain extends CurrentGrain {
  shown?: MaskedInputs;
}

type StoredNode = GraphNode & Pick<CurrentGrain, 'result'>;

interface Surroundings {
  status: EnvironmentStatus;
  home?: BlueprintOrigin;
  pins: Pin[];
  resolved: ResolvedValues;
}

export async function loadDeployed(reader: GrainReader): Promise<DeployedGrain[]> {
  const grains: DeployedGrain[] = await loadGrains(reader);
  for (const grain of grains)
    if (grain.sealedShown !== null) grain.shown = await reader.values.open('shown', grain.sealedShown);
  return grains;
}

/** Whether an update has given the grain a commit of its own, from a branch. */
export function tracksBranch(environment: Surroundings, node: StoredNode): boolean {
  const source = node.nodeDefinition.amendments && mainSource(environment, node);
  if (source?.updatedCommit === undefined) return false;
  return environment.pins.some(({ key, branch }) => key === pinKey(source) && branch !== null);
}

/** The grain with one update's changes, and the pin of its new commit. */
export async function amendGrain(
  catalog: Catalog,
  space: SpaceRef,
  environment: Surroundings,
  node: StoredNode,
  { gitRef, inputs }: GrainUpdate,
): Promise<{ nodeDefinition: NodeDefinition; pins: PinnedOrigin[] }> {
  const refuse = (problem: Problem): Refusal =>
    new Refusal('invalid', inGrain(node, { ...problem, line: undefined }));
  const problem = checkGiven(inputs);
  if (problem) throw refuse(problem);
  const { nodeDefinition } = node;
  const commits = nodeDefinition.amendments?.commits ?? {};
  const amended = (more: Record<string, string>): NodeDefinition => ({
    ...nodeDefinition,
    amendments: {
      inputs: { ...nodeDefinition.amendments?.inputs, ...inputs },
      commits: { ...commits, ...more },
    },
  });
  if (!gitRef && Object.keys(inputs).length > 0) return { nodeDefinition: amended({}), pins: [] };

  const source = mainSource(environment, node);
  if (!source) throw refuse(NO_SOURCE);
  const current = environment.pins.find(({ key }) => key === pinKey(source));
  const ref = gitRef ?? (current?.branch ? { type: 'branch', name: current.branch } : undefined);
  if (!ref) throw refuse(NO_BRANCH);

  const written = { ...source, updatedCommit: undefined };
  const pin = await pinOrigin(catalog, space, { ...written, refAndPath: undefined, ref }, environment);
  // Naming a commit does not change which branch the grain tracks.
  const branch = ref.type === 'commit' ? (current?.branch ?? undefined) : pin.branch;
  if (pin.commit === current?.commit && branch === (current.branch ?? undefined))
    return { nodeDefinition: amended({}), pins: [] };
  return {
    nodeDefinition: amended({ [originKey(written)]: pin.commit }),
    pins: [
      {
        ...pin,
        key: pinKey({ ...source, updatedCommit: pin.commit }),
        branch,
        path: current?.path ?? undefined,
      },
    ],
  };
}

const NO_SOURCE = {
  code: 'no_source',
  message: 'It has no source of its own whose commit could be changed.',
  hint: 'For a nested blueprint, update the grains in it.',
};

const NO_BRANCH = {
  code: 'no_branch',
  message: 'It tracks no branch, so there is no newest commit to move to.',
  hint: 'Give a commit, a branch or a tag.',
};

/** After a failed teardown, the source that matters is that of its destroy, if it has one. */
function mainSource(
  { status, resolved }: Surroundings,
  { path, nodeDefinition, scope, result }: StoredNode,
): Source | undefined {
  if (nodeDefinition.type !== 'grain') return undefined;
  const { kind, spec } = nodeDefinition.definition;
  const phases = status === 'terminating_failed' ? (['destroy', 'deploy'] as const) : (['deploy'] as const);
  const [main] = phases.flatMap((phase) => executedKind(kind).sources(spec, phase));
  const render = rendererFor(
    nodeDefinition,
    withOwn(
      scope ?? scopeFor(resolved, readingOf(path, nodeDefinition)),
      nodeDefinition,
      result ?? 'unknown',
    ),
    resolved.work,
  );
  return main && render.knows({ ...main }) ? render.source(main) : undefined;
}

export function checkGiven(inputs: JsonObject): Problem | undefined {
  const fault = findJsonFault(inputs);
  if (fault !== undefined) return { code: 'invalid_input', message: `What is given as its inputs ${fault}.` };
  return Object.keys(inputs)
    .map((name) => checkName(name, 'entry'))
    .find(Boolean);
}
