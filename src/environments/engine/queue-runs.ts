import { pinKey } from '../../blueprint/source.ts';
import { enqueue } from '../../db/queue.ts';
import { executedKind } from '../../grains/kinds.ts';
import { DEFAULT_GRACE_SECONDS } from '../../grains/sdk/workspace.ts';
import { newId } from '../model/graph.ts';
import type { StartingGrain, RenderedStep } from '../planning/render-step.ts';
import type { CurrentGrain } from '../store/grains.ts';
import type { LockedEnvironment } from '../store/lock.ts';
import { loadCommits } from '../store/revisions.ts';
import { type NewRun, PIN_TASK } from '../store/runs.ts';
import { saveSteps, type StepChanges } from '../store/steps.ts';

const LONGEST_BACK_OFF_SECONDS = 60;
/** Added to the priority of a drift check's runs, so that agents take every other run first. */
const AFTER_CHANGES = 1_000_000;

export interface PlannedStep {
  grain: StartingGrain & CurrentGrain;
  plan: RenderedStep;
  /** In characters. */
  size: number;
}

/** Stores the steps' changes, with a run for each that needs an agent and a failed one for each that could not be rendered. */
export async function queueRuns(
  locked: LockedEnvironment,
  planned: PlannedStep[],
  changes: ReadonlyMap<string, StepChanges>,
  ahead: number,
): Promise<void> {
  const { tx, events, topics } = locked;
  const revisions = planned.flatMap(({ grain, plan }) =>
    plan.type === 'run' && plan.spec.sources.length > 0 ? [grain.revision] : [],
  );
  const commits = revisions.length > 0 ? await loadCommits(locked, revisions) : new Map<string, string>();
  const runs: NewRun[] = [];
  for (const each of planned) {
    const run = await rowOf(locked, each, commits);
    if (run)
      runs.push({
        ...run,
        priority: (locked.environment.mode === 'drift_check' ? AFTER_CHANGES : 0) + ahead + runs.length,
      });
  }

  await saveSteps(locked, changes, runs);
  for (const { id: runId, grainPath: path, phase, status = 'queued', agent } of runs) {
    events.push({ type: 'run', runId, path, phase, status });
    if (status === 'queued') topics.push(`queue:${agent}`);
  }
  // Servers pin sources, because agents have no access to git.
  await enqueue(
    tx,
    runs.flatMap(({ id, pinned }) => (pinned === false ? [{ task: PIN_TASK, id }] : [])),
  );
}

async function rowOf(
  { values, environment: { mode, settings } }: LockedEnvironment,
  { grain, plan }: PlannedStep,
  commits: Map<string, string>,
): Promise<NewRun | undefined> {
  const { key: grainKey, path: grainPath, revision } = grain;
  const own = plan.type === 'run' ? plan.phase : grain.phase;
  const run = { id: newId(), grainKey, grainPath, revision, phase: mode === 'change' ? own : mode };
  if (plan.type === 'refused')
    return { ...run, agent: '', status: 'failed', error: JSON.stringify(plan.error) };
  if (plan.type !== 'run') return undefined;
  const pinned = plan.spec.sources.map((source) => commits.get(`${String(revision)} ${pinKey(source)}`));
  const kind = executedKind(plan.spec.kind);
  return {
    ...run,
    ...retryOf(grain),
    agent: plan.agent,
    fallbackFor: plan.fallbackFor,
    needs: kind.setsPath(plan.spec.job) ? null : plan.spec.kind,
    commit: plan.shown.sources.length > 0 ? pinned[0] : undefined,
    pinned: !pinned.includes(undefined),
    graceSeconds: kind.graceSeconds ?? DEFAULT_GRACE_SECONDS,
    spec: await values.seal('spec', { ...plan.spec, options: settings.options }),
    warnings: JSON.stringify(plan.warnings),
  };
}

/** The first retry waits a second, and each further one twice as long. */
function retryOf({ nodeDefinition, stage }: StartingGrain): Pick<NewRun, 'retriesLeft' | 'notBefore'> {
  const { retries = 0 } = nodeDefinition.definition.shared;
  if (stage.name === 'apply') return { retriesLeft: stage.retriesLeft };
  if (stage.name !== 'run' || stage.retriesLeft === undefined) return { retriesLeft: retries };
  const seconds = Math.min(2 ** (retries - stage.retriesLeft - 1), LONGEST_BACK_OFF_SECONDS);
  return { retriesLeft: stage.retriesLeft, notBefore: new Date(Date.now() + seconds * 1000) };
}
