import { createHash } from 'node:crypto';
import { DEFAULT_AGENT, type Router } from '../../agents/routing.ts';
import { formatCount, LIMITS, sizeOf } from '../../blueprint/limits.ts';
import type { Renderer } from '../../blueprint/renderer.ts';
import type { GrainResult, Scope } from '../../blueprint/scope.ts';
import type { UnknownRead } from '../../blueprint/template/provenance.ts';
import type { RunPhase } from '../../db/generated/enums.ts';
import type { ActionCall, Phase } from '../../grains/sdk/kind.ts';
import { stringifyStored } from '../../json-text.ts';
import { createMasker, type Masker } from '../../masking/masker.ts';
import { maskProblem } from '../../masking/problems.ts';
import { type Problem, problemOf } from '../../problem.ts';
import { type RunSpec } from '../../protocol/api.ts';
import { asDeployed, type GrainScope, type GraphNode, type NodeDefinition } from '../model/graph.ts';
import type { Findings } from '../model/operations.ts';
import type { MaskedInputs } from '../model/sealed.ts';
import {
  readingOf,
  type ResolvedValues,
  scopeFor,
  secretsIn,
  unknownValues,
  withRotatedParameters,
} from '../model/values.ts';
import { type ApprovalRequest, approvalsOf, isWanted } from './gates.ts';
import { enter, nestingOf, renderOutput } from './nesting.ts';
import { renderPlacement } from './placement.ts';
import { prepareRun, rendererFor, show } from './prepare.ts';

/**
 * How far a step has come. `begin` is before its condition and approvals, `run` after them. A plan that was made
 * goes to `review`, and once approved to `apply`.
 */
export type Stage =
  | { name: 'begin' }
  | { name: 'run'; /** Given for a retry. */ retriesLeft?: number }
  | { name: 'review'; approvals: ApprovalRequest[] }
  | { name: 'apply'; runId: string; /** The plan run's. */ retriesLeft: number };

export interface StartingGrain extends Omit<GraphNode, 'dependsOn'> {
  phase: Phase;
  stage: Stage;
  /** What an earlier run of this step was rendered with. */
  renderedScope?: GrainScope;
  /** What its last deploy gave. */
  result?: GrainResult;
  /** Of what it was last deployed with, unless it must be deployed again anyway. */
  fingerprint?: string;
}

export type RenderedStep =
  /** It needs no agent: it is skipped, is part of a nesting, or has nothing to destroy. */
  | { type: 'done'; result?: GrainResult; shown?: MaskedInputs; scope?: Scope; fingerprint?: string }
  /** It would be deployed with what it was before, so that outcome stands. Its destroy may read something new. */
  | { type: 'unchanged'; scope?: GrainScope }
  /** It has been deployed, and its `when` is now false. It is destroyed once its dependents have been updated. */
  | { type: 'unwanted' }
  /** For a dry run that needs no agent: all that can be said of it. */
  | { type: 'described'; findings: Findings; isUnknown?: true }
  | { type: 'refused'; error: Problem }
  | { type: 'ask'; approvals: ApprovalRequest[] }
  | {
      type: 'run';
      phase: RunPhase;
      agent: string;
      /** The agent that it names, if the space's fallback takes the run. */
      fallbackFor?: string;
      spec: RunSpec;
      scope: GrainScope;
      shown: MaskedInputs;
      fingerprint: string;
      warnings: Problem[];
      /** What it was rendered with placeholders for. */
      unknownReads: UnknownRead[];
    };

export const VALUES_TOO_LARGE: Problem = {
  code: 'values_too_large',
  message: `With this grain, the environment's grains read and render more than ${formatCount(LIMITS.valueCharacters)} characters in all.`,
  hint: 'Store large data elsewhere, and pass its address.',
};

export const PROTECTED = {
  code: 'environment_protected',
  message: 'The environment is protected, so nothing ends it or removes one of its grains.',
  hint: 'Its owner or a space admin turns that off with PUT /protection.',
};

const DESTROY_HINT =
  'Teardown does not run with a missing value. Clean up by hand and force-end the environment; in the blueprint, read such outputs with "| default".';

/** What starting a ready grain, or its next stage, comes to. Pure. */
export function renderStep(grain: StartingGrain, resolved: ResolvedValues, router: Router): RenderedStep {
  return grain.phase === 'deploy'
    ? orRefused(resolved, () => planDeploy(grain, resolved, router))
    : orRefused(resolved, () => planAsDeployed(grain, 'destroy', resolved, router), DESTROY_HINT);
}

/** Even a fault of ours fails just this grain: rolling back would also lose the result that made it ready. */
export function orRefused(resolved: ResolvedValues, render: () => RenderedStep, hint?: string): RenderedStep {
  try {
    return render();
  } catch (error) {
    const problem = { ...problemOf(error), ...(hint && { hint }) };
    return { type: 'refused', error: maskProblem(createMasker(secretsIn(resolved)), problem) };
  }
}

/** How much starting the grain has read and rendered. */
export function sizeOfPlan(plan: RenderedStep): number {
  if (plan.type === 'run') return sizeOf([plan.scope, plan.shown, plan.spec]);
  if (plan.type === 'done') return sizeOf([plan.scope, plan.shown, plan.result]);
  return sizeOf(plan.type === 'ask' ? plan.approvals : plan.type === 'unchanged' && plan.scope);
}

function planDeploy(grain: StartingGrain, resolved: ResolvedValues, router: Router): RenderedStep {
  const { path, nodeDefinition, stage } = grain;
  if (stage.name === 'review') return { type: 'ask', approvals: stage.approvals };
  const reading = readingOf(path, nodeDefinition);
  if (resolved.results.get(reading.entry)?.skipped) return skip(grain);
  // The time stays that of its first deploy, because names get built from it.
  const current = {
    ...scopeFor(resolved, reading),
    now: (grain.scope ?? grain.renderedScope)?.now ?? resolved.now,
    updatedInputs: nodeDefinition.amendments?.inputs,
  };
  if (nodeDefinition.type === 'exit')
    return planExit(
      nodeDefinition,
      rendererFor({}, current, resolved.work),
      createMasker(secretsIn(resolved)),
    );

  // What is applied was rendered for the plan that was approved.
  const scope =
    stage.name === 'apply' && grain.renderedScope
      ? withRotatedParameters(grain.renderedScope, current)
      : current;
  const render = rendererFor(nodeDefinition, withOwn(scope, nodeDefinition, 'unknown'), resolved.work);
  if (stage.name === 'begin' && isWanted(nodeDefinition.definition.shared, render) === false)
    return skip(grain);
  const plan =
    nodeDefinition.type === 'entry'
      ? planEntry(nodeDefinition, scope, render)
      : planRun(
          grain,
          'deploy',
          { scope: { ...scope, placement: renderPlacement(nodeDefinition.definition, render) }, render },
          resolved,
          router,
        );
  if (stage.name !== 'begin') return plan;

  const isSame = 'fingerprint' in plan && plan.fingerprint === grain.fingerprint;
  if (isSame) return { type: 'unchanged', scope: { ...scope, placement: grain.scope?.placement } };
  const approvals = plan.type === 'refused' ? [] : approvalsOf(nodeDefinition.definition.shared, render);
  return approvals.length > 0 ? { type: 'ask', approvals } : plan;
}

function skip({ nodeDefinition, scope }: StartingGrain): RenderedStep {
  return nodeDefinition.type === 'grain' && scope
    ? { type: 'unwanted' }
    : { type: 'done', result: { outputs: {}, skipped: true } };
}

/** Renders a teardown, an action or a drift check from the values that the grain was deployed with. */
export function planAsDeployed(
  grain: StartingGrain,
  work: Phase | ActionCall,
  resolved: ResolvedValues,
  router: Router,
): RenderedStep {
  const rendering = renderAsDeployed(grain, resolved);
  return rendering ? planRun(grain, work, rendering, resolved, router) : { type: 'done' };
}

interface Rendering {
  scope: GrainScope;
  render: Renderer;
}

/** Undefined for a grain that has deployed nothing. */
export function renderAsDeployed(grain: StartingGrain, resolved: ResolvedValues): Rendering | undefined {
  const { path, nodeDefinition, scope: deployed, result = { outputs: {} } } = grain;
  if (!deployed || nodeDefinition.type !== 'grain') return undefined;
  const scope = withRotatedParameters(deployed, scopeFor(resolved, readingOf(path, nodeDefinition)));
  const own = withOwn(scope, nodeDefinition, result);
  return { scope, render: rendererFor(asDeployed(nodeDefinition, deployed), own, resolved.work) };
}

export function planEntry(
  { definition, inputs }: Extract<NodeDefinition, { type: 'entry' }>,
  scope: Scope,
  render: Renderer,
): Extract<RenderedStep, { type: 'done' }> {
  const nested = nestingOf({ definition });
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
): RenderedStep {
  const known = outputs.filter(({ value }) => render.knows(value));
  const rendered = known.map((output) => {
    const sensitive = output.sensitive || definition.sensitiveOutputs.includes(output.name);
    return [output.name, renderOutput({ ...output, sensitive }, render, masker)] as const;
  });
  return {
    type: 'done',
    result: {
      outputs: { ...unknownValues(outputs.map(({ name }) => name)), ...Object.fromEntries(rendered) },
    },
  };
}

function planRun(
  { nodeDefinition, stage, fallback }: StartingGrain,
  work: Phase | ActionCall,
  { scope, render }: Rendering,
  resolved: ResolvedValues,
  router: Router,
): RenderedStep {
  const prepared = prepareRun(nodeDefinition, work, render);
  if (!prepared) return { type: 'done' };
  const named = prepared.agent ?? DEFAULT_AGENT;
  const routing = router(named, fallback);
  if (routing.agent === undefined) return { type: 'refused', error: routing.error };
  if (routing.mistyped && work === 'deploy') return { type: 'refused', error: routing.mistyped };
  const planRunId = stage.name === 'apply' ? stage.runId : undefined;
  const { job, directories, uploads = [], credentials } = prepared.spec;
  const { placement } = scope;
  return {
    type: 'run',
    fingerprint: digest([
      job,
      directories,
      credentials,
      routing.agent,
      ...(placement?.image ? [placement.image] : []),
      ...uploads,
    ]),
    phase: prepared.review && planRunId === undefined ? 'plan' : typeof work === 'string' ? work : 'action',
    agent: routing.agent,
    fallbackFor: routing.agent === named ? undefined : named,
    spec: {
      ...prepared.spec,
      planRunId,
      placement,
      contract: resolved.contract && JSON.stringify(resolved.contract, null, 2),
      secrets: [...prepared.spec.secrets, ...secretsIn(resolved)],
    },
    scope,
    shown: prepared.shown,
    warnings: [...render.warnings(), ...(routing.warning ? [routing.warning] : [])],
    unknownReads: render.unknownReads().filter(({ grain }) => grain !== nodeDefinition.definition.name),
  };
}

/** A grain's own outputs are there for its teardown and its actions alone. */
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
