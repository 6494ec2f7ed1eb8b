import { setImmediate } from 'node:timers/promises';
import { missingCredential } from '../../access/credentials.ts';
import { isFallback, type Router } from '../../agents/routing.ts';
import { LIMITS } from '../../blueprint/limits.ts';
import type { Source } from '../../blueprint/source.ts';
import { createMasker } from '../../masking/masker.ts';
import { maskProblem } from '../../masking/problems.ts';
import { type Problem, problemOf, Refusal } from '../../problem.ts';
import { enclosingEntry, type GraphNode, shownPath } from '../model/graph.ts';
import type { MaskedInputs } from '../model/sealed.ts';
import { readingOf, type ResolvedValues, scopeFor, secretsIn } from '../model/values.ts';
import { type ApprovalRequest, isWanted } from './gates.ts';
import { planStart, sizeOfPlan, type StartPlan, VALUES_TOO_LARGE, withOwn } from './plan-start.ts';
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
  const known = { ...start, results };
  const dryRuns = new Map<string, DryRun>();
  const problems: Problem[] = [];
  let characters = 0;

  for (const [node, depth] of inOrder(nodes)) {
    if (known.work.isSpent || characters > LIMITS.valueCharacters || problems.length >= LIMITS.problems)
      break;
    await setImmediate();
    try {
      const { approvals, plan } = passGates(node, known, available.router);
      characters += sizeOfPlan(plan) + sizeOfPlan({ type: 'ask', approvals });
      if (characters > LIMITS.valueCharacters) throw new Refusal('invalid', VALUES_TOO_LARGE);
      await setImmediate();
      const wanted = checkWanted(node, plan, known, dryRuns.get(readingOf(node.path, node.role).entry));
      if (plan.type === 'done' && plan.result) results.set(node.path, plan.result);
      if (plan.type === 'run') checkRun(node, plan, available, known);
      const run = plan.type === 'run' ? plan : undefined;
      dryRuns.set(node.path, {
        ...{ node, depth, wanted, approvals, shown: plan.shown, credentials: run?.spec.credentials ?? [] },
        secrets: run?.spec.secrets ?? [],
        fallback: run?.warnings.find(isFallback),
        ...{ review: run?.phase === 'plan', agent: run?.agent, sources: run?.spec.sources ?? [] },
      });
    } catch (error) {
      problems.push(inGrain(node, problemOf(error)));
    }
  }
  refuseIfAny(problems, known);
  return [...dryRuns.values()];
}

/** A line is of use only in the file that the user launched. */
export function inGrain({ path, role }: GraphNode, problem: Problem): Problem {
  const line = enclosingEntry(path) === '' ? role.definition.line : undefined;
  return { line, ...problem, message: `Grain "${shownPath(path)}": ${problem.message}` };
}

export function refuseIfAny(problems: Problem[], known: ResolvedValues): void {
  if (problems.length === 0) return;
  const masker = createMasker(secretsIn(known));
  throw new Refusal(
    'invalid',
    problems.slice(0, 100).map((problem) => maskProblem(masker, problem)),
  );
}

type Passed = Extract<StartPlan, { type: 'done' | 'run' }>;

/** Plans a grain as if every approval were given. */
function passGates(
  { path, role, scope, fallback }: GraphNode,
  known: ResolvedValues,
  router: Router,
): { approvals: ApprovalRequest[]; plan: Passed } {
  const at = (name: 'begin' | 'run'): StartPlan =>
    planStart({ path, role, scope, fallback, phase: 'deploy', stage: { name } }, known, router);
  const first = at('begin');
  const plan = first.type === 'ask' ? at('run') : first;
  if (plan.type === 'refused') throw new Refusal('invalid', plan.error);
  return { approvals: first.type === 'ask' ? first.approvals : [], plan: plan as Passed };
}

function checkWanted(
  { path, role }: GraphNode,
  plan: Passed,
  known: ResolvedValues,
  entry: DryRun | undefined,
): boolean | undefined {
  if (plan.type === 'done' && plan.result?.skipped) return false;
  if (entry && entry.wanted === undefined) return undefined;
  return (
    role.type === 'exit' ||
    isWanted(role.definition.shared, rendererFor(role, scopeFor(known, readingOf(path, role)), known.work))
  );
}

function checkRun(
  { role }: GraphNode,
  plan: Extract<StartPlan, { type: 'run' }>,
  { credentials }: Available,
  { work }: ResolvedValues,
): void {
  prepareRun(role, 'destroy', rendererFor(role, withOwn(plan.scope, role, 'unknown'), work));
  const missing = plan.spec.credentials.find((name) => !credentials.includes(name));
  if (missing !== undefined) throw new Refusal('invalid', missingCredential(missing, credentials));
}

/** Each member after all that it depends on, with its depth. */
function inOrder(nodes: GraphNode[]): Map<GraphNode, number> {
  const waiting = new Map(nodes.map((node) => [node, { left: node.dependsOn.length, depth: 0 }]));
  const dependents = new Map(nodes.map(({ path }) => [path, [] as GraphNode[]]));
  for (const node of nodes) for (const path of node.dependsOn) dependents.get(path)?.push(node);

  const ordered = new Map(nodes.filter(({ dependsOn }) => dependsOn.length === 0).map((node) => [node, 0]));
  for (const [{ path, role }, depth] of ordered) {
    for (const dependent of dependents.get(path) ?? []) {
      const state = waiting.get(dependent) ?? { left: 1, depth: 0 };
      state.depth = Math.max(state.depth, depth + (role.type === 'grain' ? 1 : 0));
      if (--state.left === 0) ordered.set(dependent, state.depth);
    }
  }
  return ordered;
}
