import type { Reads, ReferenceRead } from '../../blueprint/model.ts';
import { isSameValue, type Values } from '../../blueprint/scope.ts';
import { listNames } from '../../blueprint/suggest.ts';
import { isTemplate } from '../../blueprint/template/compile.ts';
import { listEnvironmentFilePaths } from '../../catalog/environment-files.ts';
import type { Environment, Space } from '../../db/generated/client.ts';
import { stringifyStored } from '../../json-text.ts';
import type { JsonObject } from '../../json.ts';
import { Refusal } from '../../problem.ts';
import { isPartial } from '../../protocol/api.ts';
import type { ServerContext } from '../context.ts';
import { enclosingEntry, type GraphNode, type KeyedNode, withDependents } from '../model/graph.ts';
import { givenValues, outputsByReference } from '../model/references.ts';
import { readingOf, referencesRead } from '../model/values.ts';
import { hasFailed } from '../status.ts';
import { loadOutline, readerOf } from '../store/grains.ts';
import { loadPins, type NewRevision } from '../store/revisions.ts';
import { loadDeployed } from './amend-grain.ts';
import { findChangedFiles } from './changed-files.ts';
import { type Draft, draftRevision, type Planning } from './draft-revision.ts';
import { nestingOf } from './nesting.ts';
import { PROTECTED } from './render-step.ts';
import type { ChangeScope } from './steps.ts';
import { loadBaseline, moveBaseline } from './update-target.ts';

/** What an update after a failed teardown gives. */
export interface Corrections {
  inputs?: Values;
  /** Grains' own inputs, by key. */
  grains?: ReadonlyMap<string, JsonObject>;
  references?: Record<string, Values>;
}

/** What an update would take from the environments that use this one. */
export interface Losses {
  outputs: string[];
  /** The paths of the deployed grains that it may destroy. */
  grains: string[];
}

/** An update that has passed every check. */
export interface UpdatePlan {
  revision: NewRevision;
  scope: ChangeScope;
  /** All that the request names, since a value that the environment already has may never have been deployed. */
  corrections: Corrections;
  /** The keys of the grains that get another definition or commit. */
  redefined: string[];
  amended: Draft['amended'];
  removesGrains: boolean;
  losses: Losses;
  /** It makes an input, or an output that passes between environments, sensitive that has been shown. */
  hidesInput: boolean;
  /** Those that its grains would go to. */
  agents: string[];
}

/** Makes the checks that a launch makes, so that a refused update changes nothing. */
export async function planUpdate(
  context: ServerContext,
  space: Space,
  environment: Environment,
  request: Planning['request'],
  actor: string,
): Promise<UpdatePlan> {
  const { db, keyring } = context;
  const { target } = request;
  const reader = readerOf(db.prisma, keyring, environment.id);
  const current = await loadBaseline(context, environment, environment.revision);
  const grains = await loadDeployed(reader);
  const planning = { context, space, environment, request, actor, current, grains };

  let baseline = current;
  if (target?.type === 'revision') baseline = await loadBaseline(context, environment, target.number);
  else if (target) baseline = await moveBaseline(context, space, environment, current, target);
  let draft = await draftRevision(planning, baseline);
  if (!baseline.blueprint && nestsAnother(draft, planning)) {
    baseline = await moveBaseline(context, space, environment, baseline);
    draft = await draftRevision(planning, baseline);
  }
  const { revision, dryRuns, ownInputs, amended } = draft;
  const removed = findRemoved(planning, draft);
  checkRemovals(planning, draft, removed);

  const isWhole = baseline !== current;
  const listed = new Set(revision.nodes.map(({ key }) => key));
  const named = Object.entries(revision.inputs).filter(
    ([name, value]) => !isSameValue(value, current.inputs[name]) || Object.hasOwn(request.inputs, name),
  );
  const revisions = [...new Set(grains.map((grain) => grain.revision))];
  const changedFiles = await findChangedFiles(db, {
    ...{ grains, dryRuns, nodes: revision.nodes, pins: draft.allPins },
    environmentFiles: await listEnvironmentFilePaths(db.prisma, space.id),
    deployedPins: await loadPins(db.prisma, keyring, environment.id, revisions),
  });
  const outOfDate = (await loadOutline(reader)).filter(({ isOutOfDate }) => isOutOfDate);
  const broken = grains.filter((grain) => grain.error !== null && !grain.wasDeployed);
  const namedReferences = Object.entries(outputsByReference(revision.references)).filter(([name]) =>
    Object.hasOwn(request.references ?? {}, name),
  );
  const hidesOutput = revision.declarations.outputs.some(
    ({ name, sensitive }) =>
      sensitive && current.declarations.outputs.some((before) => before.name === name && !before.sensitive),
  );
  const [was, is] = [givenValues(current), givenValues(revision)];
  return {
    ...{ revision, amended },
    losses: findLosses(planning, draft),
    removesGrains: removed.length > 0,
    scope: {
      deploys: isWhole ? [...listed] : [...findAffected(planning, draft), ...outOfDate.map(({ key }) => key)],
      forced: [...changedFiles, ...(isWhole ? broken.map(({ key }) => key) : [])],
      removals:
        isWhole && !isPartial(request.options)
          ? grains.filter(({ key, started }) => started && !listed.has(key)).map(({ key }) => key)
          : [],
    },
    corrections: {
      inputs: Object.fromEntries(named),
      grains: ownInputs,
      references: Object.fromEntries(namedReferences),
    },
    redefined: [...(isWhole ? listed : ownInputs.keys())],
    hidesInput:
      hidesOutput ||
      Object.entries(is).some(([name, { sensitive }]) => sensitive && was[name]?.sensitive === false),
    agents: dryRuns.flatMap(({ agent }) => agent ?? []),
  };
}

/** Whether new inputs make a grain nest another blueprint than the one that its stored nodes came from. */
function nestsAnother({ dryRuns }: Draft, { request, grains }: Planning): boolean {
  if (Object.keys(request.inputs).length + request.grains.length === 0) return false;
  return dryRuns.some(({ node, shown }) => {
    if (node.nodeDefinition.type !== 'entry' || !shown) return false;
    if (!Object.values<string>({ ...nestingOf(node.nodeDefinition).source }).some(isTemplate)) return false;
    const before = grains.find(({ path, isListed }) => isListed && path === node.path)?.shown;
    // One that has not started shows no source to compare with.
    return JSON.stringify(before?.sources) !== JSON.stringify(shown.sources);
  });
}

/** While the blueprint stays: the grains that were amended, read a changed input or reference, or have failed to deploy a named one. */
function findAffected({ request, current, grains }: Planning, { revision, ownInputs }: Draft): string[] {
  const readersOf = (isMeant: (input: string) => boolean): KeyedNode[] =>
    revision.nodes.filter(
      ({ path, nodeDefinition }) =>
        nodeDefinition.type !== 'exit' &&
        enclosingEntry(path) === '' &&
        nodeDefinition.definition.reads.inputs.some(isMeant),
    );
  const [before, after] = [outputsByReference(current.references), outputsByReference(revision.references)];
  const readersOfReferences = (isMeant: (reads: Reads) => boolean): KeyedNode[] =>
    revision.nodes.filter(({ path, nodeDefinition }) => isMeant(readingOf(path, nodeDefinition).reads));
  const isNamed = ({ from }: ReferenceRead): boolean => Object.hasOwn(request.references ?? {}, from);
  // A value that the environment already has may not have reached a grain that failed or was denied.
  const behindNamed = withDependents(
    revision.nodes.map(({ path, dependsOn }) => ({ key: path, dependsOn })),
    [
      ...readersOf((name) => Object.hasOwn(request.inputs, name)),
      ...readersOfReferences(({ references = [] }) => references.some(isNamed)),
    ].map(({ path }) => path),
  );
  const behind = grains.filter((grain) => hasFailed(grain) && behindNamed.has(grain.path));
  const readers = [
    ...readersOf((name) => !isSameValue(revision.inputs[name], current.inputs[name])),
    ...readersOfReferences(
      (reads) =>
        stringifyStored(referencesRead(before, reads)) !== stringifyStored(referencesRead(after, reads)),
    ),
  ];
  return [...ownInputs.keys(), ...[...behind, ...readers].map(({ key }) => key)];
}

/** A `when` that reads an output may turn out false, and destroys its grain if removal is allowed. */
function findLosses({ request, current, grains }: Planning, { revision, dryRuns }: Draft): Losses {
  const outputs = new Set(revision.declarations.outputs.map(({ name }) => name));
  const staying = new Set<GraphNode>(
    dryRuns.filter(({ wanted }) => wanted ?? !request.allowRemoval).map(({ node }) => node),
  );
  const keys = new Set(revision.nodes.filter((node) => staying.has(node)).map(({ key }) => key));
  return {
    outputs: current.declarations.outputs.map(({ name }) => name).filter((name) => !outputs.has(name)),
    grains: grains
      .filter(
        ({ key, isListed, unwanted, scope, wanted }) =>
          isListed && !unwanted && scope && wanted.type === 'grain' && !keys.has(key),
      )
      .map(({ path }) => path),
  };
}

/** The grains that it would destroy, less those that an earlier update was allowed to remove. */
function findRemoved({ grains }: Planning, { revision, dryRuns }: Draft): Planning['grains'] {
  const nodes = new Map<string, GraphNode>(revision.nodes.map((node) => [node.key, node]));
  const skipped = new Set(dryRuns.filter(({ wanted }) => wanted === false).map(({ node }) => node));
  return grains.filter(({ key, isListed, unwanted, scope, wanted }) => {
    const node = nodes.get(key);
    return isListed && !unwanted && scope && wanted.type === 'grain' && (!node || skipped.has(node));
  });
}

/** Refuses to destroy a grain unasked. */
function checkRemovals(
  { environment, request }: Planning,
  { revision }: Draft,
  removed: Planning['grains'],
): void {
  if (request.kind === 'preview' || environment.status === 'terminating_failed' || removed.length === 0)
    return;

  const paths = removed.map(({ path }) => path);
  const message = `The update would destroy the ${paths.length === 1 ? 'grain' : 'grains'} ${listNames(paths)}.`;
  const refuse = (code: string, hint: string): Refusal =>
    new Refusal('conflict', [
      { code, message, hint, path: paths[0] },
      ...paths.slice(1).map((path) => ({ code, message: `The grain "${path}" would be destroyed.`, path })),
    ]);
  if (request.allowRemoval === undefined) {
    const code = removed.every(({ key }) => revision.nodes.some((node) => node.key === key))
      ? 'condition_changed'
      : 'graph_changed';
    throw new Refusal('invalid', {
      code,
      message,
      hint: 'Send it to /operations, with "allow_removal": true.',
    });
  }
  if (environment.isProtected)
    throw refuse(PROTECTED.code, `The environment is protected. ${PROTECTED.hint}`);
  if (!request.allowRemoval)
    throw refuse(
      'removal_not_allowed',
      'Add "allow_removal": true. To keep a renamed grain, give it "moved-from".',
    );
  if (isPartial(request.options))
    throw refuse(
      'removal_not_allowed',
      'An update with "limit" or tags removes nothing. Remove in a full update.',
    );
}
