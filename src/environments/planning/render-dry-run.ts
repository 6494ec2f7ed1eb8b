import type { Router } from '../../agents/routing.ts';
import type { UnknownRead } from '../../blueprint/template/provenance.ts';
import { executedKind } from '../../grains/kinds.ts';
import { createMasker } from '../../masking/masker.ts';
import type { DryRunPurpose } from '../../protocol/api.ts';
import { readingOf, type ResolvedValues, scopeFor } from '../model/values.ts';
import { rendererFor } from './prepare.ts';
import {
  orRefused,
  planAsDeployed,
  renderAsDeployed,
  type RenderedStep,
  renderStep,
  type StartingGrain,
  withOwn,
} from './render-step.ts';

type RunStep = Extract<RenderedStep, { type: 'run' }>;

const MOST_NAMED = 5;
const LONGEST_COMMAND = 10_000;

/**
 * What previewing a step of an update comes to. Even a dry run executes some of a grain's code, so a grain that has
 * `approvals`, or a teardown, is run only if `passesGates`. Pure.
 */
export function renderPreview(
  grain: StartingGrain,
  resolved: ResolvedValues,
  router: Router,
  passesGates = false,
): RenderedStep {
  return orRefused(resolved, () => planPreview(grain, resolved, router, passesGates));
}

function planPreview(
  grain: StartingGrain,
  resolved: ResolvedValues,
  router: Router,
  passesGates: boolean,
): RenderedStep {
  if (isUndecided(grain, resolved)) {
    const note = `Only a real deploy tells whether it is wanted, so it may be ${grain.scope ? 'destroyed' : 'added'}.`;
    return { ...described(note), isUnknown: true };
  }
  const first = renderStep(grain, resolved, router);
  const plan =
    first.type === 'ask' ? renderStep({ ...grain, stage: { name: 'run' } }, resolved, router) : first;
  if (plan.type === 'done' && grain.phase === 'destroy' && grain.scope)
    return described('It has no teardown, so what it deployed stays where it is.');
  if (plan.type !== 'run') return plan;
  if (plan.unknownReads.length > 0)
    return { ...described(describeUnknown(grain, plan.unknownReads)), isUnknown: true };
  const { definition } = grain.nodeDefinition;
  if (definition.shared.preview === false) return described('It has "preview: false", so nothing was run.');
  if (executedKind(definition.kind).listCommands) return listCommands(grain, plan, resolved);
  if (grain.phase === 'destroy' && !passesGates)
    return described(
      "A dry run executes some of its teardown, so only the space's developers can preview that.",
    );
  if (first.type === 'ask' && !passesGates)
    return described(
      "It needs an approval before any of it runs, so only the space's developers can preview it.",
    );
  return asDryRun(plan, grain, 'preview');
}

/** A dry run of the grain's deploy, with the values that it was deployed with. Pure. */
export function renderDriftCheck(
  grain: StartingGrain,
  resolved: ResolvedValues,
  router: Router,
): RenderedStep {
  const { kind, shared } = grain.nodeDefinition.definition;
  if (shared.preview === false) return described('It has "preview: false", so it was not checked.');
  if (executedKind(kind).listCommands)
    return described(`A ${kind} grain has no dry run, so it was not checked.`);
  const plan = orRefused(resolved, () => planAsDeployed(grain, 'deploy', resolved, router));
  return plan.type === 'run' ? asDryRun(plan, grain, 'drift_check') : plan;
}

/** Whether its `when`, or that of a blueprint that nests it, reads an unknown output. */
function isUndecided({ path, nodeDefinition, phase }: StartingGrain, resolved: ResolvedValues): boolean {
  if (phase === 'destroy') return false;
  const reading = readingOf(path, nodeDefinition);
  const entry = resolved.results.get(reading.entry);
  if (reading.entry !== '' && !entry) return true;
  const { when } = nodeDefinition.definition.shared;
  if (when === undefined || entry?.skipped || nodeDefinition.type === 'exit') return false;
  return !rendererFor(nodeDefinition, scopeFor(resolved, reading), resolved.work).knows(when);
}

function asDryRun(plan: RunStep, { phase }: StartingGrain, purpose: DryRunPurpose): RunStep {
  return { ...plan, spec: { ...plan.spec, dryRun: { of: phase, purpose } } };
}

function described(note: string): Extract<RenderedStep, { type: 'described' }> {
  return { type: 'described', findings: { note } };
}

function listCommands(
  grain: StartingGrain,
  { scope, spec }: RunStep,
  resolved: ResolvedValues,
): RenderedStep {
  const { nodeDefinition, phase } = grain;
  const { kind, spec: own } = nodeDefinition.definition;
  const render =
    (phase === 'destroy' ? renderAsDeployed(grain, resolved)?.render : undefined) ??
    rendererFor(nodeDefinition, withOwn(scope, nodeDefinition, 'unknown'), resolved.work);
  const commands = executedKind(kind).listCommands?.(own, phase, render) ?? [];
  const masker = createMasker([...spec.secrets, ...render.secrets()]);
  const changes = commands.map((command) => ({
    target: '',
    summary: masker.text(command).slice(0, LONGEST_COMMAND),
  }));
  const note = `A ${kind} grain has no dry run. These commands would run, and what they would do is not known.`;
  return { type: 'described', findings: { note, changes } };
}

function describeUnknown({ scope }: StartingGrain, reads: UnknownRead[]): string {
  const names = new Set(
    reads.map(({ grain, name }) => {
      if (grain === undefined)
        return name === undefined ? "its blueprint's inputs" : `its blueprint's input "${name}"`;
      return name === undefined ? `the outputs of "${grain}"` : `the output "${name}" of "${grain}"`;
    }),
  );
  const listed = [...names].slice(0, MOST_NAMED).join(', ') + (names.size > MOST_NAMED ? ' and more' : '');
  return `It ${scope ? '' : 'would be added, and '}needs ${listed}, which only a real deploy gives.`;
}
