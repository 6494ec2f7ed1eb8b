import type { GrainResult } from '../blueprint/scope.ts';
import { Prisma, type RunPhase, type RunStatus } from '../db/generated/client.ts';
import type { DatabaseContext } from '../environments/context.ts';
import { advance } from '../environments/engine/advance.ts';
import { type Continue, type Finished, isEnding } from '../environments/engine/decide.ts';
import { withoutLastDeploy } from '../environments/lifecycle/grain-scope.ts';
import type { Taker } from '../environments/lifecycle/hand-over.ts';
import { seal, unseal } from '../environments/model/sealed.ts';
import { rememberSecrets } from '../environments/runs/secrets.ts';
import { changeEnvironment, type Locked } from '../environments/store/lock.ts';
import type { Outcome } from '../grains/sdk/kind.ts';
import type { Problem } from '../problem.ts';
import type { ClaimedRun } from './claim.ts';
import { insertionOfEnd, type LogEnd } from './store/log.ts';

export interface RunRef {
  id: string;
  environmentId: string;
}

/** How a run ended, with its secrets masked. */
export interface RunResult {
  status: Exclude<RunStatus, 'queued' | 'running'>;
  exitCode?: number;
  error?: Problem;
  warnings?: Problem[];
  left?: GrainResult;
  /** The texts in its outputs that are declared sensitive. */
  secrets?: string[];
  plan?: Outcome['plan'];
  stale?: boolean;
  changedNothing?: boolean;
  logEnd?: LogEnd;
}

interface Closed {
  path: string;
  phase: RunPhase;
  retriesLeft: number;
  cancelRequested: boolean;
  /** No interrupted run of the environment may still have processes. */
  isQuiet: boolean;
}

export const CANCELLED: Problem = {
  code: 'cancelled',
  message: 'Its run was cancelled.',
  hint: 'Reconcile the environment to deploy it again, or end it.',
};

/** The state that a run must still be in. Whoever comes second finds it closed and changes nothing. */
const EXPECTED = {
  queued: Prisma.sql`status = 'queued'`,
  running: Prisma.sql`status = 'running'`,
  expired: Prisma.sql`status = 'running' AND lease_expires_at < clock_timestamp()`,
};

/** Commits a run's status, its outputs and the next runs together. One of those may be claimed for `taker`. */
export function closeRun(
  { db, keyring }: DatabaseContext,
  run: RunRef,
  expected: keyof typeof EXPECTED,
  result: RunResult,
  taker?: Taker,
): Promise<ClaimedRun | undefined> {
  async function close(locked: Locked): Promise<ClaimedRun | undefined> {
    const closed = await saveResult(locked, run, expected, result);
    if (!closed) return undefined;

    const { path, phase } = closed;
    locked.events.push({ type: 'run', runId: run.id, path, phase, status: result.status });
    locked.topics.push(`log:${run.id}`);
    if (taker && closed.isQuiet) locked.offer = { taker };
    await rememberSecrets(locked, result.secrets ?? []);
    if (phase === 'deploy' && result.changedNothing) await discountDeploy(locked, path);
    await advance(locked, {
      ...nextFor(run, closed, result),
      path,
      started: expected !== 'queued' && phase !== 'plan',
    });
    if (result.logEnd) locked.writes.push(insertionOfEnd(run.id, result.logEnd));
    return locked.offer?.taken;
  }

  return db.direct.$transaction((tx) => changeEnvironment(tx, keyring, run.environmentId, close));
}

/** Stores it with the run and with its grain. Undefined when the run is not as expected. */
async function saveResult(
  locked: Locked,
  run: RunRef,
  expected: keyof typeof EXPECTED,
  result: RunResult,
): Promise<Closed | undefined> {
  const { tx, keyring, environment } = locked;
  const { status, error, warnings } = result;
  const plan = status === 'succeeded' && result.plan ? seal(keyring, 'plan', result.plan.saved) : null;
  const problem = status === 'cancelled' && !isEnding(environment.status) ? CANCELLED : error;
  const left =
    result.left && (status === 'succeeded' ? result.left : await withEarlier(locked, run, result.left));
  // The supervisor tells the processes to end before the lease is over. Killing the rest takes a moment more.
  const [closed] = await tx.$queryRaw<Closed[]>`
    WITH closed AS (
      UPDATE runs SET
        status = ${status}::run_status, exit_code = ${result.exitCode ?? null},
        error = ${error ? JSON.stringify(error) : null},
        warnings = coalesce(${warnings ? JSON.stringify(warnings) : null}, warnings),
        quiet_at = CASE WHEN ${expected === 'expired'} THEN lease_expires_at + make_interval(secs => grace_seconds + 1) END,
        finished_at = clock_timestamp(), lease_expires_at = NULL, spec = NULL, plan = ${plan}
      WHERE id = ${run.id} AND ${EXPECTED[expected]}
      RETURNING grain_path, phase, retries_left, cancel_requested)
    UPDATE grains SET
      result = coalesce(CASE phase WHEN 'deploy' THEN ${left ? seal(keyring, 'result', left) : null} END, result),
      error = ${problem ? JSON.stringify(problem) : null}
    FROM closed WHERE environment_id = ${environment.id} AND path = (SELECT grain_path FROM closed)
    RETURNING path, phase::text, retries_left AS "retriesLeft", cancel_requested AS "cancelRequested",
      NOT EXISTS (SELECT FROM runs WHERE environment_id = ${environment.id} AND quiet_at > clock_timestamp()) AS "isQuiet"`;
  return closed;
}

async function discountDeploy({ tx, keyring, environment }: Locked, path: string): Promise<void> {
  const [grain] = await tx.$queryRaw<{ scope: string }[]>`
    SELECT scope FROM grains WHERE environment_id = ${environment.id} AND path = ${path} AND scope IS NOT NULL`;
  if (!grain) return;
  const scope = seal(keyring, 'scope', withoutLastDeploy(unseal(keyring, 'scope', grain.scope)));
  await tx.$executeRaw`UPDATE grains SET scope = ${scope} WHERE environment_id = ${environment.id} AND path = ${path}`;
}

/** Destroy still needs the outputs that an earlier deploy gave and this one did not get to. */
async function withEarlier({ tx, keyring }: Locked, { id }: RunRef, left: GrainResult): Promise<GrainResult> {
  const [earlier] = await tx.$queryRaw<{ result: string }[]>`
    SELECT g.result FROM runs r JOIN grains g ON g.environment_id = r.environment_id AND g.path = r.grain_path
    WHERE r.id = ${id} AND g.result IS NOT NULL`;
  if (!earlier) return left;
  const kept = unseal(keyring, 'result', earlier.result);
  return { outputs: { ...kept.outputs, ...left.outputs }, commands: { ...kept.commands, ...left.commands } };
}

function nextFor(
  run: RunRef,
  { retriesLeft, cancelRequested }: Closed,
  { status, plan, stale }: RunResult,
): Pick<Finished, 'type' | 'result'> | Pick<Continue, 'type' | 'step'> {
  if (status === 'succeeded' && plan)
    return { type: 'continue', step: { name: 'review', runId: run.id, summary: plan.summary } };
  if (status === 'succeeded' || status === 'cancelled') return { type: 'finished', result: status };
  if (!cancelRequested && stale) return { type: 'continue', step: { name: 'run', retriesLeft } };
  if (!cancelRequested && retriesLeft > 0)
    return { type: 'continue', step: { name: 'run', retriesLeft: retriesLeft - 1 } };
  return { type: 'finished', result: 'failed' };
}
