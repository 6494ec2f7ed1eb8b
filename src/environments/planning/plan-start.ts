import { createHash } from 'node:crypto';
import { DEFAULT_AGENT, type Router } from '../../agents/routing.ts';
import type { Renderer } from '../../blueprint/renderer.ts';
import type { GrainResult, Scope } from '../../blueprint/scope.ts';
import type { RunPhase } from '../../db/generated/enums.ts';
import { nestingKind } from '../../grains/kinds.ts';
import type { Phase } from '../../grains/sdk/kind.ts';
import { stringifyStored } from '../../json-text.ts';
import { createMasker, type Masker } from '../../masking/masker.ts';
import { maskProblem } from '../../masking/problems.ts';
import { type Problem, problemOf, Refusal } from '../../problem.ts';
import type { Step } from '../engine/decide.ts';
import { asDeployed, deployedScope, type GrainScope } from '../lifecycle/grain-scope.ts';
import type { NodeDefinition } from '../model/graph.ts';
import type { MaskedInputs, RunSpec } from '../model/sealed.ts';
import {
  readingOf,
  type ResolvedValues,
  scopeFor,
  secretsIn,
  withRotatedParameters,
} from '../model/values.ts';
import { type ApprovalRequest, approvalsOf, isWanted } from './gates.ts';
import { enter, renderOutput } from './nesting.ts';
import { agentOf, prepareRun, rendererFor, show } from './prepare.ts';

export interface StartingGrain {
  path: string;
  role: NodeDefinition;
  phase: Phase;
  step: Step;
  /** What its last deploy read and left. */
  scope?: GrainScope;
  result?: GrainResult;
  /** How many of its deploy runs have begun. */
  deploys?: number;
  /** Of what it was last deployed with, unless it must be deployed again anyway. */
  fingerprint?: string;
}

export type StartPlan =
  /** It needs no agent: it is skipped, is part of a nesting, or has nothing to destroy. */
  | { type: 'done'; result?: GrainResult; shown?: MaskedInputs; scope?: Scope; fingerprint?: string }
  /** It would be deployed with what it was before, so that outcome stands. Its destroy may read something new. */
  | { type: 'unchanged'; scope?: GrainScope }
  | { type: 'refused'; error: Problem }
  | { type: 'ask'; approvals: ApprovalRequest[] }
  | {
      type: 'run';
      phase: RunPhase;
      agent: string;
      spec: RunSpec;
      scope: GrainScope;
      shown: MaskedInputs;
      fingerprint: string;
      warnings: Problem[];
    };

const DESTROY_HINT =
  'Teardown does not run with a missing value. Clean up by hand and force-end the environment; in the blueprint, read such outputs with "| default".';

/** What starting a ready grain, or its next step, comes to. Pure. */
export function planStart(grain: StartingGrain, known: ResolvedValues, router: Router): StartPlan {
  try {
    return grain.phase === 'deploy' ? planDeploy(grain, known, router) : planDestroy(grain, known, router);
  } catch (error) {
    // Even a fault of ours fails just this grain: rolling back would also lose the result that made it ready.
    const problem = { ...problemOf(error), ...(grain.phase === 'destroy' && { hint: DESTROY_HINT }) };
    return { type: 'refused', error: maskProblem(createMasker(secretsIn(known)), problem) };
  }
}

function planDeploy(grain: StartingGrain, known: ResolvedValues, router: Router): StartPlan {
  const { path, role, step } = grain;
  if (step.name === 'review') {
    return {
      type: 'ask',
      approvals: [{ name: 'plan', message: step.summary, runId: step.runId, users: [], groups: [] }],
    };
  }
  const reading = readingOf(path, role);
  if (known.results.get(reading.entry)?.skipped) return skip(grain);
  // The time stays that of its first deploy, because names get built from it.
  const current = {
    ...scopeFor(known, reading),
    now: grain.scope?.now ?? known.now,
    updatedInputs: role.amendments?.inputs,
  };
  if (role.type === 'exit')
    return planExit(role, rendererFor({}, current, known.work), createMasker(secretsIn(known)));

  // What is applied was rendered for the plan that was approved.
  const scope = step.name === 'apply' && grain.scope ? withRotatedParameters(grain.scope, current) : current;
  const render = rendererFor(role, withOwn(scope, role, 'unknown'), known.work);
  if (step.name === 'begin' && isWanted(role.definition.shared, render) === false) return skip(grain);
  const plan =
    role.type === 'entry' ? planEntry(role, scope, render) : planRun(grain, scope, render, known, router);
  if (step.name !== 'begin') return plan;

  const isSame = 'fingerprint' in plan && plan.fingerprint === grain.fingerprint;
  if (isSame) return { type: 'unchanged', scope: { ...scope, earlier: grain.scope?.earlier } };
  const approvals = plan.type === 'refused' ? [] : approvalsOf(role.definition.shared, render);
  return approvals.length > 0 ? { type: 'ask', approvals } : plan;
}

function skip({ role, scope }: StartingGrain): StartPlan {
  if (role.type === 'exit' || !scope) return { type: 'done', result: { outputs: {}, skipped: true } };
  throw new Refusal('invalid', {
    code: 'condition_changed',
    message: 'It has been deployed, and its condition is now false. An update never destroys a grain.',
    hint: 'Restore the value, or end this environment and launch another.',
  });
}

function planDestroy(grain: StartingGrain, known: ResolvedValues, router: Router): StartPlan {
  const { path, role, result = { outputs: {} } } = grain;
  const deployed = deployedScope(grain.scope, grain.deploys ?? 0);
  if (!deployed || role.type !== 'grain') return { type: 'done' };
  const scope = withRotatedParameters(deployed, scopeFor(known, readingOf(path, role)));
  return planRun(
    grain,
    scope,
    rendererFor(asDeployed(role, deployed), withOwn(scope, role, result), known.work),
    known,
    router,
  );
}

export function planEntry(
  { definition, inputs }: Extract<NodeDefinition, { type: 'entry' }>,
  scope: Scope,
  render: Renderer,
): Extract<StartPlan, { type: 'done' }> {
  const nested = nestingKind(definition.kind)?.nest(definition.spec);
  if (!nested) throw new Error(`Grains of kind "${definition.kind}" nest nothing.`);
  const { values, given } = enter(inputs, nested.inputs, render);
  return {
    type: 'done',
    result: { outputs: values },
    shown: show(given, [render.source(nested.source)], render),
    scope,
    fingerprint: digest(values),
  };
}

function planExit(
  { definition, outputs }: Extract<NodeDefinition, { type: 'exit' }>,
  render: Renderer,
  masker: Masker,
): StartPlan {
  if (!outputs.every(({ value }) => render.knows(value))) return { type: 'done' };
  const rendered = outputs.map((output) => {
    const sensitive = output.sensitive || definition.sensitiveOutputs.includes(output.name);
    return [output.name, renderOutput({ ...output, sensitive }, render, masker)] as const;
  });
  return { type: 'done', result: { outputs: Object.fromEntries(rendered) } };
}

function planRun(
  { role, phase, step, scope: stored, deploys = 0 }: StartingGrain,
  scope: Scope,
  render: Renderer,
  known: ResolvedValues,
  router: Router,
): StartPlan {
  const prepared = prepareRun(role, phase, render);
  if (!prepared) return { type: 'done' };
  const routing = router(prepared.agent ?? DEFAULT_AGENT);
  if (routing.agent === undefined) return { type: 'refused', error: routing.error };
  if (routing.mistyped && phase === 'deploy') {
    // An agent with a similar name may have connected since the grain was deployed.
    const wasAsked =
      stored && agentOf(role, rendererFor(role, withOwn(stored, role, 'unknown'))) === prepared.agent;
    if (!wasAsked) return { type: 'refused', error: routing.mistyped };
  }
  const planRunId = step.name === 'apply' ? step.runId : undefined;
  const { job, directories, credentials } = prepared.spec;
  return {
    type: 'run',
    fingerprint: digest([job, directories, credentials, routing.agent]),
    phase: prepared.review && planRunId === undefined ? 'plan' : phase,
    agent: routing.agent,
    spec: { ...prepared.spec, planRunId, secrets: [...prepared.spec.secrets, ...secretsIn(known)] },
    scope: { ...scope, earlier: { deploys, scope: deployedScope(stored, deploys) } },
    shown: prepared.shown,
    warnings: [...render.warnings(), ...(routing.warning ? [routing.warning] : [])],
  };
}

/** A grain's own outputs are there for its destroy alone. */
export function withOwn(
  scope: Scope,
  { definition }: NodeDefinition,
  result: GrainResult | 'unknown',
): Scope {
  return { ...scope, grains: { ...scope.grains, [definition.name]: result } };
}

function digest(value: unknown): string {
  return createHash('sha256').update(stringifyStored(value)).digest('base64');
}
