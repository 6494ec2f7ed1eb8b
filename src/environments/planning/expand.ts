import { loadParameters } from '../../access/parameters.ts';
import type { Entry } from '../../blueprint/fields.ts';
import { findMissing, findUnknown } from '../../blueprint/inputs.ts';
import { formatCount, LIMITS, sizeOf } from '../../blueprint/limits.ts';
import type { Blueprint, GrainDefinition } from '../../blueprint/model.ts';
import type { GrainResult, Values } from '../../blueprint/scope.ts';
import type { Origin } from '../../blueprint/source.ts';
import { didYouMean, listNames } from '../../blueprint/suggest.ts';
import type { PinnedOrigin, Pinning } from '../../catalog/pins.ts';
import type { Space } from '../../db/generated/client.ts';
import { nestingKind } from '../../grains/kinds.ts';
import type { NestingKind } from '../../grains/sdk/kind.ts';
import { type Problem, Refusal } from '../../problem.ts';
import type { ServerContext } from '../context.ts';
import { entryOf, type GraphNode } from '../model/graph.ts';
import { type ResolvedValues, scopeFor } from '../model/values.ts';
import type { StoredPin } from '../store/revisions.ts';
import { IsWorkflow } from './check.ts';
import { inGrain } from './dry-render.ts';
import { createNestedLoader, type Nested, type NestedLoader } from './load-nested.ts';
import { enter } from './nesting.ts';
import { passReferences, type ReferenceOrigins, withOrigins } from './pass-references.ts';
import { rendererFor } from './prepare.ts';

export interface Expanded {
  /** The whole graph. It is whole only if nothing was found wrong. */
  nodes: GraphNode[];
  /** With the parameters that nested blueprints read. */
  resolved: ResolvedValues;
  pins: PinnedOrigin[];
  errors: Problem[];
  warnings: Problem[];
  /** What the space lacks. */
  missing: Problem[];
  /** Nested blueprints whose source is not known yet. */
  undecided: Problem[];
}

interface Top extends Pinning {
  blueprint: Blueprint;
  resolved: ResolvedValues;
  /** For an update: the pins that still hold, and the nodes whose amendments do. */
  kept?: StoredPin[];
  earlier?: GraphNode[];
}

interface Level {
  blueprint: Blueprint;
  entry: string;
  home?: Origin;
  origins: ReferenceOrigins;
  /** The nested files that lead here. */
  trail: Nested[];
}

interface Expansion extends Expanded {
  load: NestedLoader;
  earlier: GraphNode[];
  loadParameters: (names: string[]) => Promise<Values>;
  /** The inputs of nested blueprints, as far as their sources can depend on them. */
  entries: Map<string, GrainResult>;
  grainCount: number;
  characters: number;
}

/** Puts the grains of nested blueprints, at any depth, into one graph with their parent's. */
export async function expand(context: ServerContext, space: Space, top: Top): Promise<Expanded> {
  const load = createNestedLoader(context, space, top);
  const expansion: Expansion = {
    ...{ nodes: [], errors: [], warnings: [], missing: [], undecided: [], pins: [] },
    resolved: top.resolved,
    load,
    earlier: top.earlier ?? [],
    loadParameters: (names) =>
      loadParameters(context.db.prisma, context.keyring, space.id, names, top.resolved.attributes.envId),
    entries: new Map(),
    grainCount: 0,
    characters: 0,
  };
  const origins = new Map(top.blueprint.references?.map(({ name }) => [name, name]));
  await addLevel(expansion, { blueprint: top.blueprint, entry: '', origins, trail: [] });
  return { ...expansion, pins: load.pins() };
}

async function addLevel(expansion: Expansion, level: Level): Promise<void> {
  const { entry, home } = level;
  for (const definition of level.blueprint.grains) {
    if (++expansion.grainCount > LIMITS.grains) {
      const message = `With its nested blueprints, it has more than ${formatCount(LIMITS.grains)} grains.`;
      if (expansion.grainCount === LIMITS.grains + 1)
        expansion.errors.push({ code: 'too_many_grains', message });
      return;
    }
    if (expansion.resolved.work.isSpent || !fits(expansion, definition)) return;
    const siblings = definition.dependsOn.map((name) => entry + name);
    const dependsOn = siblings.length === 0 && entry !== '' ? [entry] : siblings;
    const node: GraphNode = {
      path: entry + definition.name,
      dependsOn,
      nodeDefinition: { type: 'grain', definition, home },
    };
    const kind = nestingKind(definition.kind);
    if (!kind) {
      expansion.nodes.push(node);
      continue;
    }
    await addNested(expansion, level, node, kind).catch((error: unknown) => {
      if (!(error instanceof Refusal)) throw error;
      const list = error.problems[0]?.code.startsWith('repository_') ? expansion.missing : expansion.errors;
      list.push(...error.problems.map((problem) => inGrain(node, problem)));
    });
  }
}

async function addNested(
  expansion: Expansion,
  level: Level,
  node: GraphNode,
  kind: NestingKind,
): Promise<void> {
  const { path, dependsOn, nodeDefinition } = node;
  const { definition } = nodeDefinition;
  const { source, inputs, references } = kind.nest(definition.spec);
  const { amendments } = expansion.earlier.find((each) => each.path === entryOf(path))?.nodeDefinition ?? {};
  const render = rendererFor(
    { ...nodeDefinition, amendments },
    scopeFor(
      { ...expansion.resolved, results: expansion.entries },
      { entry: level.entry, reads: definition.reads },
    ),
    expansion.resolved.work,
  );
  if (!render.knows({ ...source })) {
    const message =
      'Which blueprint it nests must be known at launch, so its source cannot come from an output.';
    expansion.undecided.push(inGrain(node, { code: 'unsupported_feature', message }));
    return;
  }
  const nested = await expansion.load.blueprint(render.source(source), (file) =>
    kind.candidates(file, definition.name),
  );
  checkTrail(level.trail, nested);
  for (const list of ['errors', 'warnings', 'missing'] as const) {
    expansion[list].push(...nested[list].map((problem) => inGrain(node, inFile(nested.path, problem))));
  }
  if (!nested.blueprint) return;
  if (nested.blueprint.workflow) throw new IsWorkflow(nested.path);
  const origins = passReferences(references, nested.blueprint.references ?? [], level.origins);
  const blueprint = withOrigins(nested.blueprint, origins);
  if (!fits(expansion, [blueprint.inputs, blueprint.outputs])) return;
  checkOutputs(definition, blueprint);
  checkInputNames(inputs, blueprint);

  const entry = entryOf(path);
  const params = { ...expansion.resolved.params, ...(await expansion.loadParameters(blueprint.parameters)) };
  expansion.resolved = { ...expansion.resolved, params };
  try {
    expansion.entries.set(entry, { outputs: enter(blueprint.inputs, inputs, render).values });
  } catch (error) {
    // The rehearsal reports it, unless the grain turns out to be skipped.
    if (!(error instanceof Refusal) || render.work.isSpent) throw error;
  }
  expansion.nodes.push({
    path: entry,
    dependsOn,
    nodeDefinition: {
      ...nodeDefinition,
      type: 'entry',
      inputs: blueprint.inputs,
      references: blueprint.references,
    },
  });
  await addLevel(expansion, {
    blueprint,
    entry,
    origins,
    home: nested.home,
    trail: [...level.trail, nested],
  });
  const inner = blueprint.grains.map(({ name }) => entry + name);
  expansion.nodes.push({
    path,
    dependsOn: inner,
    nodeDefinition: { ...nodeDefinition, type: 'exit', outputs: blueprint.outputs },
  });
}

/** Counts a definition that the environment would store. The first that does not fit is an error. */
function fits(expansion: Expansion, definition: unknown): boolean {
  if (expansion.characters > LIMITS.definitionCharacters) return false;
  expansion.characters += sizeOf(definition);
  if (expansion.characters <= LIMITS.definitionCharacters) return true;
  const message = `With its nested blueprints, it has more than ${formatCount(LIMITS.definitionCharacters)} characters.`;
  expansion.errors.push({ code: 'blueprint_too_large', message });
  return false;
}

function checkTrail(trail: Nested[], nested: Nested): void {
  const start = trail.findIndex(({ identity }) => identity === nested.identity);
  if (start !== -1) {
    const loop = [...trail.slice(start), nested].map(({ path }) => path).join(' -> ');
    throw new Refusal('invalid', {
      code: 'nesting_loop',
      message: `Blueprints nest each other in a loop: ${loop}.`,
    });
  }
  if (trail.length >= LIMITS.nestingLevels) {
    throw new Refusal('invalid', {
      code: 'too_many_levels',
      message: `Blueprints may nest ${String(LIMITS.nestingLevels)} levels deep at most.`,
    });
  }
}

/** Values are checked when they are known. Which names a spread or a template gives is not known before that. */
function checkInputNames(entries: Entry[], { inputs }: Blueprint): void {
  const names = entries.map(({ name }) => name).filter((name) => name !== '_' && !/\{[{%]/.test(name));
  const problems = [
    ...findUnknown(inputs, names),
    ...(names.length === entries.length ? findMissing(inputs, names) : []),
  ];
  if (problems.length > 0) throw new Refusal('invalid', problems.slice(0, LIMITS.problems));
}

function checkOutputs({ requiredOutputs }: GrainDefinition, { outputs }: Blueprint): void {
  const names = outputs.map(({ name }) => name);
  const missing = requiredOutputs.find((name) => !names.includes(name));
  if (missing === undefined) return;
  throw new Refusal('invalid', {
    code: 'missing_output',
    message: `The nested blueprint has no output "${missing}".`,
    hint: didYouMean(missing, names) ?? `Its outputs: ${listNames(names)}.`,
  });
}

function inFile(file: string, { line, code, message, hint }: Problem): Problem {
  return {
    code,
    hint,
    path: file,
    message: `${file}${line === undefined ? '' : `, line ${String(line)}`}: ${message}`,
  };
}
