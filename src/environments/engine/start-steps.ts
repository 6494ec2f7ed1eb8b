import { createRouter } from '../../agents/routing.ts';
import { LIMITS } from '../../blueprint/limits.ts';
import { pinKey } from '../../blueprint/source.ts';
import type { Problem } from '../../problem.ts';
import { seal } from '../model/sealed.ts';
import { readingOf } from '../model/values.ts';
import {
  PROTECTED,
  type RenderedStep,
  sizeOfPlan,
  type Stage,
  VALUES_TOO_LARGE,
} from '../planning/render-step.ts';
import { type NewApproval, openApprovals } from '../store/approvals.ts';
import { findMissedParameters } from '../store/bindings.ts';
import { type CurrentGrain, loadGrains, WORKING_GRAINS } from '../store/grains.ts';
import { type LockedEnvironment, wantedRevision } from '../store/lock.ts';
import { countCharacters, type StepChanges, type StepRow } from '../store/steps.ts';
import { stepAt, type StepFinished } from './decide.ts';
import { loadValues } from './load-values.ts';
import { type PlannedStep, queueRuns } from './queue-runs.ts';
import { chooseRenderer } from './step-renderers.ts';

/** Large values are written as they come, so that few are in memory at once. */
const BATCH_CHARACTERS = 1024 * 1024;
/** The most grains that an environment may have stay well under the limit at this size, so it needs no counting. */
const SMALL = 8 * 1024;
/** How long the rendering may keep other requests waiting. */
const LONGEST_TURN_MS = 20;

export interface Start extends Pick<StepRow, 'key' | 'action'> {
  stage: Stage;
}

type FinishedAtOnce = StepFinished & { isSkipped: boolean };

/**
 * Renders each step's grain, and queues its run or asks for its approvals. Saves `changes` together with the steps'
 * own, and empties it. Gives the events of the steps that are over at once, because they need no agent or cannot be rendered.
 * `ahead` is how many of the environment's runs are already open.
 */
export async function startSteps(
  locked: LockedEnvironment,
  starts: Start[],
  changes: Map<string, StepChanges>,
  ahead: number,
): Promise<FinishedAtOnce[]> {
  if (starts.length === 0) return [];
  const byKey = new Map(starts.map((start) => [start.key, start]));
  const grains = (await loadGrains(locked, [...byKey.keys()], WORKING_GRAINS)).map((grain) =>
    asStarting(grain, stepAt(byKey, grain.key), wantedRevision(locked)),
  );
  const plan = await createPlanner(locked, grains);
  const finished: FinishedAtOnce[] = [];
  let batch: PlannedStep[] = [];
  let characters = 0;
  let pausedAt = performance.now();

  for (const [index, grain] of grains.entries()) {
    const planned = await plan(grain);
    changes.set(grain.key, { ...changes.get(grain.key), ...(await columnsOf(locked, planned)) });
    finished.push(...finishedAtOnce(planned));
    batch.push(planned);
    characters += planned.size;
    if (characters > BATCH_CHARACTERS || index === grains.length - 1) {
      await queueRuns(locked, batch, changes, ahead + index + 1 - batch.length);
      changes.clear();
      await openApprovals(locked, batch.flatMap(approvalsAskedBy));
      [batch, characters] = [[], 0];
    }
    if (performance.now() - pausedAt > LONGEST_TURN_MS) {
      // The query also keeps Postgres from ending a transaction that seems idle.
      await locked.tx.$executeRaw`SELECT`;
      pausedAt = performance.now();
    }
  }
  return finished;
}

/** A deploy has the wanted revision's definition and pins, and any other step those that its grain was deployed with. */
function asStarting(grain: CurrentGrain, { action, stage }: Start, wanted: number): PlannedStep['grain'] {
  const version =
    action === 'deploy'
      ? { nodeDefinition: grain.wanted, revision: wanted }
      : { nodeDefinition: grain.deployed };
  return { ...grain, ...version, stage, phase: action === 'destroy' ? 'destroy' : 'deploy' };
}

/** Gives a function that renders a step, with the refusals that depend on the rest of the environment. */
async function createPlanner(
  locked: LockedEnvironment,
  grains: PlannedStep['grain'][],
): Promise<(grain: PlannedStep['grain']) => Promise<PlannedStep>> {
  const resolved = await loadValues(
    locked,
    grains.map(({ path, nodeDefinition }) => readingOf(path, nodeDefinition)),
  );
  const render = await chooseRenderer(locked, resolved, createRouter(locked.space, locked.space.agents));
  const missedBy = await findMissedParameters(locked);
  let ofOthers: number | undefined;
  let ofThese = 0;

  return async (grain) => {
    const refuse = (error: Problem): PlannedStep => ({ grain, plan: { type: 'refused', error }, size: 0 });
    const plan = render(grain);
    const missed = plan.type === 'run' || plan.type === 'refused' ? missedBy(grain.path) : undefined;
    const obstacle = missed ?? checkRemoval(locked, grain, plan);
    if (obstacle) return refuse(obstacle);
    const size = sizeOfPlan(plan);
    if (grain.phase === 'deploy' && plan.type !== 'unchanged' && size > SMALL) {
      ofOthers ??= await countCharacters(
        locked,
        grains.map(({ key }) => key),
      );
      if (ofOthers + ofThese + size > LIMITS.valueCharacters) return refuse(VALUES_TOO_LARGE);
      ofThese += size;
    }
    return { grain, plan, size };
  };
}

const NOT_ALLOWED: Problem = {
  code: 'removal_not_allowed',
  message: 'It has been deployed, and its "when" is now false, which would destroy it.',
  hint: 'Restore the value, or send a full update to /operations with "allow_removal": true.',
};

/** A `when` that reads an output is known only now, and protection may have been turned on since the request. */
function checkRemoval(
  { environment: { mode, settings, isProtected } }: LockedEnvironment,
  grain: PlannedStep['grain'],
  plan: RenderedStep,
): Problem | undefined {
  if (mode !== 'change') return undefined;
  const turnsUnwanted = plan.type === 'unwanted' && !grain.unwanted;
  if (isProtected && (turnsUnwanted || (grain.phase === 'destroy' && plan.type === 'run'))) return PROTECTED;
  return turnsUnwanted && !settings.allowsRemoval ? NOT_ALLOWED : undefined;
}

/** What starting a step came to, as it is stored with the step. */
async function columnsOf(
  { keyring, values, environment: { mode } }: LockedEnvironment,
  planned: PlannedStep,
): Promise<StepChanges> {
  const { grain, plan, size: characters } = planned;
  const effect = grain.phase === 'destroy' ? 'remove' : grain.scope ? 'change' : 'add';
  // In a preview, a grain with no result is one whose outputs are unknown.
  const result = mode === 'preview' ? '' : undefined;
  if (plan.type === 'refused') return { effect, result, error: JSON.stringify(plan.error) };
  if (plan.type === 'described') {
    const found = mode === 'drift_check' ? 'none' : plan.isUnknown ? 'unknown' : effect;
    return {
      effect: found,
      result,
      skipped: false,
      error: '',
      findings: seal(keyring, 'findings', plan.findings),
    };
  }
  if (plan.type === 'unwanted') return { effect: 'remove', unwanted: true, error: '' };
  if (plan.type === 'ask' || grain.phase === 'destroy' || (mode !== 'change' && mode !== 'preview'))
    return { effect, error: '' };

  const { revision } = grain;
  const scope = plan.scope && (await values.seal('scope', plan.scope));
  if (plan.type === 'unchanged')
    return { effect: 'none', revision, scope, unwanted: false, error: stillFails(grain) ? undefined : '' };
  const shared: StepChanges = {
    ...{ revision, characters, unwanted: false, error: '' },
    shown: plan.shown && (await values.seal('shown', plan.shown)),
    pinKeys: plan.shown?.sources.map(pinKey),
    fingerprint: plan.fingerprint === undefined ? '' : seal(keyring, 'fingerprint', plan.fingerprint),
  };
  const withoutSkip = { skipped: false, result: grain.result?.skipped && '' };
  if (plan.type === 'run') return { ...shared, ...withoutSkip, effect, renderedScope: scope };
  return {
    ...{ ...shared, ...withoutSkip, scope, effect: 'none', started: true },
    ...(plan.result && {
      skipped: plan.result.skipped ?? false,
      result: seal(keyring, 'result', plan.result),
    }),
  };
}

function finishedAtOnce({ grain, plan }: PlannedStep): FinishedAtOnce[] {
  if (plan.type === 'run' || plan.type === 'ask') return [];
  const hasFailed = plan.type === 'refused' || (plan.type === 'unchanged' && stillFails(grain));
  const isSkipped =
    plan.type === 'done' && grain.phase === 'deploy' ? plan.result?.skipped === true : grain.skipped;
  return [{ type: 'finished', key: grain.key, status: hasFailed ? 'failed' : 'succeeded', isSkipped }];
}

/** For a grain that renders as it did before: its last deploy failed, and that outcome stands. */
function stillFails({ error, wasDeployed }: PlannedStep['grain']): boolean {
  return error !== null && !wasDeployed;
}

function approvalsAskedBy({ grain, plan }: PlannedStep): NewApproval[] {
  return plan.type === 'ask'
    ? plan.approvals.map((approval) => ({ ...approval, grainKey: grain.key, grainPath: grain.path }))
    : [];
}
