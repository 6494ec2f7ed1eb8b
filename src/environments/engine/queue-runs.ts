import { originKey } from '../../blueprint/source.ts';
import { type Pin, Prisma, type RunPhase } from '../../db/generated/client.ts';
import { enqueue } from '../../db/queue.ts';
import { executedKind } from '../../grains/kinds.ts';
import { DEFAULT_GRACE_SECONDS } from '../../grains/sdk/workspace.ts';
import { handOver } from '../lifecycle/hand-over.ts';
import { newId } from '../model/graph.ts';
import { seal } from '../model/sealed.ts';
import type { StartingGrain, StartPlan } from '../planning/plan-start.ts';
import { jobFor } from '../runs/jobs.ts';
import type { Locked } from '../store/lock.ts';

const LONGEST_BACK_OFF_SECONDS = 60;

export interface Planned {
  grain: StartingGrain & { earlierRuns: RunPhase[]; failed: boolean };
  plan: StartPlan;
}

export type NewRun = Prisma.RunCreateManyInput & { notBefore?: Date; leaseSeconds?: number };

/** Stores a run for each grain that needs an agent, and a failed one for each that could not be rendered. */
export async function queueRuns(locked: Locked, planned: Planned[], ahead: number): Promise<void> {
  if (!planned.some(({ plan }) => plan.type === 'run' || plan.type === 'refused')) return;
  const { tx, environment, events } = locked;
  const pins = planned.some(({ plan }) => plan.type === 'run' && plan.spec.sources.length > 0)
    ? await tx.$queryRaw<
        Pick<Pin, 'key' | 'commit'>[]
      >`SELECT key, commit FROM pins WHERE environment_id = ${environment.id}`
    : [];
  const commits = new Map(pins.map(({ key, commit }) => [key, commit]));

  const runs = planned.flatMap((each) => {
    const run = rowOf(locked, each, commits);
    return run ? handOver(locked, run, each.grain.role) : [];
  });
  locked.writes.push(insertionOf(runs));
  for (const { id: runId, grainPath: path, phase, status = 'queued' } of runs) {
    if (status === 'running') events.push({ type: 'run', runId, path, phase, status: 'queued' });
    events.push({ type: 'run', runId, path, phase, status });
  }
  // A job's priority is its rank among its environment's runs, so a large environment cannot starve a small one.
  const ranked = runs.filter(({ status }) => status !== 'failed');
  await enqueue(
    tx,
    ranked.flatMap((run, index) => (run.claim ? [] : { ...jobFor(run), priority: ahead + index })),
  );
}

/** Prisma would compile a `createMany` anew for each run. */
function insertionOf(runs: NewRun[]): Prisma.Sql {
  return Prisma.sql`
    INSERT INTO runs (
      id, environment_id, grain_path, phase, attempt, status, agent, needs, commit, pinned,
      retries_left, not_before, grace_seconds, spec, error, warnings, queued_at, finished_at, claim, started_at, lease_expires_at)
    SELECT id, "environmentId", "grainPath", phase, attempt, coalesce(status, 'queued'), agent, needs, commit,
      coalesce(pinned, true), coalesce("retriesLeft", 0), "notBefore", coalesce("graceSeconds", 0), spec, error,
      coalesce(warnings, '[]'), clock_timestamp(), CASE status WHEN 'failed' THEN clock_timestamp() END,
      claim, CASE status WHEN 'running' THEN clock_timestamp() END, clock_timestamp() + make_interval(secs => "leaseSeconds")
    FROM json_to_recordset(${JSON.stringify(runs)}::json) AS run(
      id text, "environmentId" text, "grainPath" text, phase run_phase, attempt int, status run_status, agent text,
      needs text, commit text, pinned boolean, "retriesLeft" int, "notBefore" timestamptz, "graceSeconds" int,
      spec text, error text, warnings text, claim text, "leaseSeconds" float)`;
}

function rowOf(
  { keyring, environment }: Locked,
  { grain, plan }: Planned,
  commits: Map<string, string>,
): NewRun | undefined {
  const phase = plan.type === 'run' ? plan.phase : grain.phase;
  const attempt = grain.earlierRuns.filter((earlier) => earlier === phase).length + 1;
  const run = { id: newId(), environmentId: environment.id, grainPath: grain.path, phase, attempt };
  if (plan.type === 'refused')
    return { ...run, agent: '', status: 'failed', error: JSON.stringify(plan.error) };
  if (plan.type !== 'run') return undefined;
  const pinned = plan.spec.sources.map((source) => commits.get(originKey(source)));
  const kind = executedKind(plan.spec.kind);
  return {
    ...run,
    ...retryOf(grain),
    agent: plan.agent,
    needs: kind.setsPath(plan.spec.job) ? null : plan.spec.kind,
    commit: plan.shown.sources.length > 0 ? pinned[0] : undefined,
    pinned: !pinned.includes(undefined),
    graceSeconds: kind.graceSeconds ?? DEFAULT_GRACE_SECONDS,
    spec: seal(keyring, 'spec', plan.spec),
    warnings: JSON.stringify(plan.warnings),
  };
}

/** The first retry waits a second, and each further one twice as long. */
function retryOf({ role, step }: StartingGrain): Pick<NewRun, 'retriesLeft' | 'notBefore'> {
  const { retries = 0 } = role.definition.shared;
  if (step.name === 'apply') return { retriesLeft: step.retriesLeft };
  if (step.name !== 'run' || step.retriesLeft === undefined) return { retriesLeft: retries };
  const seconds = Math.min(2 ** (retries - step.retriesLeft - 1), LONGEST_BACK_OFF_SECONDS);
  return { retriesLeft: step.retriesLeft, notBefore: new Date(Date.now() + seconds * 1000) };
}
