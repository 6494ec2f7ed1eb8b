import { setImmediate } from 'node:timers/promises';
import { missingCredential } from '../../access/credentials.ts';
import { isFallback, type Router } from '../../agents/routing.ts';
import { LIMITS } from '../../blueprint/limits.ts';
import type { Source } from '../../blueprint/source.ts';
import type { UploadMount } from '../../blueprint/uploads.ts';
import { createMasker } from '../../masking/masker.ts';
import { maskProblem } from '../../masking/problems.ts';
import { type Problem, problemOf, Refusal } from '../../problem.ts';
import { enclosingEntry, type GraphNode, shownPath } from '../model/graph.ts';
import type { MaskedInputs } from '../model/sealed.ts';
import { readingOf, type ResolvedValues, scopeFor, secretsIn } from '../model/values.ts';
import { type ApprovalRequest, isWanted } from './gates.ts';
import { renderStep, sizeOfPlan, type RenderedStep, VALUES_TOO_LARGE, withOwn } from './render-step.ts';
import { prepareRun, rendererFor } from './prepare.ts';

export interface DryRun {
  node: GraphNode;
  /** How many grains that need an agent come before it, on its longest path. */
  depth: number;
  /** Undefined while its `when` depends on an output. */
  wanted: boolean | undefined;
  approvals: ApprovalRequest[];
  /** Its plan must be approved. */
  review: boolean;
  agent?: string;
  /** Says so when the space's fallback takes its runs. */
  fallback?: Problem;
  shown?: MaskedInputs;
  credentials: string[];
  secrets: string[];
  /** Those that are already known, for deploy and destroy. */
  sources: Source[];
  uploads?: UploadMount[];
}

/** What the space has, for names that come from templates. */
interface Available {
  router: Router;
  credentials: string[];
}

/**
 * Goes through a launch with placeholders for outputs, so that what would fail halfway is refused before anything
 * runs. Other requests get a turn between grains. The result is in an order in which the grains could run.
 */
export async function dryRender(
  nodes: GraphNode[],
  start: ResolvedValues,
  available: Available,
): Promise<DryRun[]> {
  const results = new Map(start.results);
  const resolved = { ...start, results };
  const dryRuns = new Map<string, DryRun>();
  const problems: Problem[] = [];
  let characters = 0;

  for (const [node, depth] of inOrder(nodes)) {
    if (resolved.work.isSpent || characters > LIMITS.valueCharacters || problems.length >= LIMITS.problems)
      break;
    await setImmediate();
    try {
      const { approvals, plan } = passGates(node, resolved, available.router);
      characters += sizeOfPlan(plan) + sizeOfPlan({ type: 'ask', approvals });
      if (characters > LIMITS.valueCharacters) throw new Refusal('invalid', VALUES_TOO_LARGE);
      await setImmediate();
      const wanted = checkWanted(
        node,
        plan,
        resolved,
        dryRuns.get(readingOf(node.path, node.nodeDefinition).entry),
      );
      if (plan.type === 'done' && plan.result) results.set(node.path, plan.result);
      if (plan.type === 'run') checkRun(node, plan, available, resolved);
      const run = plan.type === 'run' ? plan : undefined;
      dryRuns.set(node.path, {
        ...{ node, depth, wanted, approvals, shown: plan.shown, credentials: run?.spec.credentials ?? [] },
        secrets: run?.spec.secrets ?? [],
        uploads: run?.spec.uploads,
        fallback: run?.warnings.find(isFallback),
        ...{ review: run?.phase === 'plan', agent: run?.agent, sources: run?.spec.sources ?? [] },
      });
    } catch (error) {
      problems.push(inGrain(node, problemOf(error)));
    }
  }
  refuseIfAny(problems, resolved);
  return [...dryRuns.values()];
}

/** A line is of use only in the file that the user launched. */
export function inGrain({ path, nodeDefinition }: GraphNode, problem: Problem): Problem {
  const line = enclosingEntry(path) === '' ? nodeDefinition.definition.line : undefined;
  return { line, ...problem, message: `Grain "${shownPath(path)}": ${problem.message}` };
}

export function refuseIfAny(problems: Problem[], resolved: ResolvedValues): void {
  if (problems.length === 0) return;
  const masker = createMasker(secretsIn(resolved));
  throw new Refusal(
    'invalid',
    problems.slice(0, 100).map((problem) => maskProblem(masker, problem)),
  );
}

type Passed = Extract<RenderedStep, { type: 'done' | 'run' }>;

/** Plans a grain as if every approval were given. */
function passGates(
  { path, nodeDefinition, scope, fallback }: GraphNode,
  resolved: ResolvedValues,
  router: Router,
): { approvals: ApprovalRequest[]; plan: Passed } {
  const at = (name: 'begin' | 'run'): RenderedStep =>
    renderStep({ path, nodeDefinition, scope, fallback, phase: 'deploy', stage: { name } }, resolved, router);
  const first = at('begin');
  const plan = first.type === 'ask' ? at('run') : first;
  if (plan.type === 'refused') throw new Refusal('invalid', plan.error);
  if (plan.type === 'unwanted')
    return { approvals: [], plan: { type: 'done', result: { outputs: {}, skipped: true } } };
  return { approvals: first.type === 'ask' ? first.approvals : [], plan: plan as Passed };
}

function checkWanted(
  { path, nodeDefinition }: GraphNode,
  plan: Passed,
  resolved: ResolvedValues,
  entry: DryRun | undefined,
): boolean | undefined {
  if (plan.type === 'done' && plan.result?.skipped) return false;
  if (entry && entry.wanted === undefined) return undefined;
  return (
    nodeDefinition.type === 'exit' ||
    isWanted(
      nodeDefinition.definition.shared,
      rendererFor(nodeDefinition, scopeFor(resolved, readingOf(path, nodeDefinition)), resolved.work),
    )
  );
}

function checkRun(
  { nodeDefinition }: GraphNode,
  plan: Extract<RenderedStep, { type: 'run' }>,
  { credentials }: Available,
  { work }: ResolvedValues,
): void {
  const render = rendererFor(nodeDefinition, withOwn(plan.scope, nodeDefinition, 'unknown'), work);
  prepareRun(nodeDefinition, 'destroy', render);
  for (const { name } of nodeDefinition.definition.actions ?? [])
    prepareRun(nodeDefinition, { name, parameters: [] }, render);
  const missing = plan.spec.credentials.find((name) => !credentials.includes(name));
  if (missing !== undefined) throw new Refusal('invalid', missingCredential(missing, credentials));
}

/** Each member after all that it depends on, with its depth. */
function inOrder(nodes: GraphNode[]): Map<GraphNode, number> {
  const waiting = new Map(nodes.map((node) => [node, { left: node.dependsOn.length, depth: 0 }]));
  const dependents = new Map(nodes.map(({ path }) => [path, [] as GraphNode[]]));
  for (const node of nodes) for (const path of node.dependsOn) dependents.get(path)?.push(node);

  const ordered = new Map(nodes.filter(({ dependsOn }) => dependsOn.length === 0).map((node) => [node, 0]));
  for (const [{ path, nodeDefinition }, depth] of ordered) {
    for (const dependent of dependents.get(path) ?? []) {
      const state = waiting.get(dependent) ?? { left: 1, depth: 0 };
      state.depth = Math.max(state.depth, depth + (nodeDefinition.type === 'grain' ? 1 : 0));
      if (--state.left === 0) ordered.set(dependent, state.depth);
    }
  }
  return ordered;
}
