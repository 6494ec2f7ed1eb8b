import { setImmediate } from 'node:timers/promises';
import { missingCredential } from '../../access/credentials.ts';
import { createMasker } from '../../access/masking.ts';
import { LIMITS } from '../../blueprint/limits.ts';
import type { Source } from '../../blueprint/source.ts';
import { type Problem, problemOf, Refusal } from '../../problem.ts';
import { isFallback, type Router } from '../agents/routing.ts';
import { enclosingEntry, type Member, shownPath } from '../graph.ts';
import { type Known, readingOf, scopeFor, secretsIn } from '../known.ts';
import { type ApprovalRequest, isWanted } from '../lifecycle/gates.ts';
import { planStart, type StartPlan, withOwn } from '../lifecycle/plan-start.ts';
import { sizeOfPlan, VALUES_TOO_LARGE } from '../lifecycle/value-limit.ts';
import { prepareRun, rendererFor } from '../prepare.ts';
import { maskProblem } from '../runs/mask-problem.ts';
import type { Shown } from '../sealed.ts';

export interface Rehearsed {
  member: Member;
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
  shown?: Shown;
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
export async function rehearse(members: Member[], start: Known, available: Available): Promise<Rehearsed[]> {
  const results = new Map(start.results);
  const known = { ...start, results };
  const rehearsed = new Map<string, Rehearsed>();
  const problems: Problem[] = [];
  let characters = 0;

  for (const [member, depth] of inOrder(members)) {
    if (known.work.isSpent || characters > LIMITS.valueCharacters || problems.length >= LIMITS.problems)
      break;
    await setImmediate();
    try {
      const { approvals, plan } = passGates(member, known, available.router);
      characters += sizeOfPlan(plan) + sizeOfPlan({ type: 'ask', approvals });
      if (characters > LIMITS.valueCharacters) throw new Refusal('invalid', VALUES_TOO_LARGE);
      await setImmediate();
      const wanted = checkWanted(
        member,
        plan,
        known,
        rehearsed.get(readingOf(member.path, member.role).entry),
      );
      if (plan.type === 'done' && plan.result) results.set(member.path, plan.result);
      if (plan.type === 'run') checkRun(member, plan, available, known);
      const run = plan.type === 'run' ? plan : undefined;
      rehearsed.set(member.path, {
        ...{ member, depth, wanted, approvals, shown: plan.shown, credentials: run?.spec.credentials ?? [] },
        secrets: run?.spec.secrets ?? [],
        fallback: run?.warnings.find(isFallback),
        ...{ review: run?.phase === 'plan', agent: run?.agent, sources: run?.spec.sources ?? [] },
      });
    } catch (error) {
      problems.push(inGrain(member, problemOf(error)));
    }
  }
  refuseIfAny(problems, known);
  return [...rehearsed.values()];
}

/** A line is of use only in the file that the user launched. */
export function inGrain({ path, role }: Member, problem: Problem): Problem {
  const line = enclosingEntry(path) === '' ? role.definition.line : undefined;
  return { line, ...problem, message: `Grain "${shownPath(path)}": ${problem.message}` };
}

export function refuseIfAny(problems: Problem[], known: Known): void {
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
  { path, role, scope }: Member,
  known: Known,
  router: Router,
): { approvals: ApprovalRequest[]; plan: Passed } {
  const at = (name: 'begin' | 'run'): StartPlan =>
    planStart({ path, role, scope, phase: 'deploy', step: { name } }, known, router);
  const first = at('begin');
  const plan = first.type === 'ask' ? at('run') : first;
  if (plan.type === 'refused') throw new Refusal('invalid', plan.error);
  return { approvals: first.type === 'ask' ? first.approvals : [], plan: plan as Passed };
}

function checkWanted(
  { path, role }: Member,
  plan: Passed,
  known: Known,
  entry: Rehearsed | undefined,
): boolean | undefined {
  if (plan.type === 'done' && plan.result?.skipped) return false;
  if (entry && entry.wanted === undefined) return undefined;
  return (
    role.type === 'exit' ||
    isWanted(role.definition.shared, rendererFor(role, scopeFor(known, readingOf(path, role)), known.work))
  );
}

function checkRun(
  { role }: Member,
  plan: Extract<StartPlan, { type: 'run' }>,
  { credentials }: Available,
  { work }: Known,
): void {
  prepareRun(role, 'destroy', rendererFor(role, withOwn(plan.scope, role, 'unknown'), work));
  const missing = plan.spec.credentials.find((name) => !credentials.includes(name));
  if (missing !== undefined) throw new Refusal('invalid', missingCredential(missing, credentials));
}

/** Each member after all that it depends on, with its depth. */
function inOrder(members: Member[]): Map<Member, number> {
  const waiting = new Map(members.map((member) => [member, { left: member.dependsOn.length, depth: 0 }]));
  const dependents = new Map(members.map(({ path }) => [path, [] as Member[]]));
  for (const member of members) for (const path of member.dependsOn) dependents.get(path)?.push(member);

  const ordered = new Map(
    members.filter(({ dependsOn }) => dependsOn.length === 0).map((member) => [member, 0]),
  );
  for (const [{ path, role }, depth] of ordered) {
    for (const dependent of dependents.get(path) ?? []) {
      const state = waiting.get(dependent) ?? { left: 1, depth: 0 };
      state.depth = Math.max(state.depth, depth + (role.type === 'grain' ? 1 : 0));
      if (--state.left === 0) ordered.set(dependent, state.depth);
    }
  }
  return ordered;
}
