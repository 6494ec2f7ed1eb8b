import type { GrainResult } from '../../blueprint/scope.ts';
import { Prisma, type RunPhase, type RunStatus } from '../../db/generated/client.ts';
import type { Outcome } from '../../grains/kind.ts';
import type { Problem } from '../../problem.ts';
import { advance } from '../lifecycle/advance.ts';
import { type Continue, type Finished, isEnding } from '../lifecycle/decide.ts';
import { type Locked, withEnvironment } from '../lifecycle/lock.ts';
import { seal, unseal } from '../sealed.ts';
import type { Store } from '../yard.ts';
import { rememberSecrets } from './secrets.ts';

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
}

interface Closed {
  path: string;
  phase: RunPhase;
  retriesLeft: number;
  cancelRequested: boolean;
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

/** Commits a run's status, its outputs and the next runs together. */
export async function closeRun(
  store: Store,
  run: RunRef,
  expected: keyof typeof EXPECTED,
  result: RunResult,
): Promise<void> {
  await withEnvironment(store, run.environmentId, async (locked) => {
    const { tx, keyring, events, topics } = locked;
    const { status } = result;
    const plan = status === 'succeeded' && result.plan ? seal(keyring, 'plan', result.plan.saved) : null;
    // The supervisor tells the processes to end before the lease is over. Killing the rest takes a moment more.
    const [closed] = await tx.$queryRaw<Closed[]>`
      UPDATE runs SET
        status = ${status}::run_status, exit_code = ${result.exitCode ?? null},
        error = ${result.error ? JSON.stringify(result.error) : null},
        warnings = coalesce(${result.warnings ? JSON.stringify(result.warnings) : null}, warnings),
        quiet_at = CASE WHEN ${expected === 'expired'} THEN lease_expires_at + make_interval(secs => grace_seconds + 1) END,
        finished_at = clock_timestamp(), lease_expires_at = NULL, spec = NULL, plan = ${plan}
      WHERE id = ${run.id} AND ${EXPECTED[expected]}
      RETURNING grain_path AS path, phase::text, retries_left AS "retriesLeft", cancel_requested AS "cancelRequested"`;
    if (!closed) return;

    const { path, phase } = closed;
    events.push({ type: 'run', runId: run.id, path, phase, status });
    topics.push(`log:${run.id}`);
    await saveGrain(locked, closed, result);
    await rememberSecrets(locked, result.secrets ?? []);
    await advance(locked, {
      ...nextFor(run, closed, result),
      path,
      started: expected !== 'queued' && phase !== 'plan',
    });
  });
}

async function saveGrain(
  locked: Locked,
  { path, phase }: Closed,
  { status, error, left }: RunResult,
): Promise<void> {
  const { tx, keyring, environment } = locked;
  const where = { environmentId: environment.id, path };
  const problem = status === 'cancelled' && !isEnding(environment.status) ? CANCELLED : error;
  const result = phase === 'deploy' && left ? left : undefined;
  // Destroy still needs the outputs that an earlier deploy gave and this one did not get to.
  const earlier =
    result && status !== 'succeeded'
      ? (await tx.grain.findFirst({ where, select: { result: true } }))?.result
      : undefined;
  const kept = earlier ? unseal(keyring, 'result', earlier) : undefined;
  const merged =
    result && kept
      ? {
          outputs: { ...kept.outputs, ...result.outputs },
          commands: { ...kept.commands, ...result.commands },
        }
      : result;
  await tx.$executeRaw`
    UPDATE grains SET
      result = coalesce(${merged ? seal(keyring, 'result', merged) : null}, result),
      error = ${problem ? JSON.stringify(problem) : null}
    WHERE environment_id = ${environment.id} AND path = ${path}`;
}

function nextFor(
  run: RunRef,
  { retriesLeft, cancelRequested }: Closed,
  { status, plan, stale }: RunResult,
): Pick<Finished, 'type' | 'result'> | Pick<Continue, 'type' | 'step'> {
  if (status === 'succeeded' && plan)
    return { type: 'continue', step: { name: 'review', runId: run.id, summary: plan.summary } };
  if (status === 'succeeded' || status === 'cancelled') return { type: 'finished', result: status };
  if (!cancelRequested && stale) return { type: 'continue', step: { name: 'run' } };
  if (!cancelRequested && retriesLeft > 0)
    return { type: 'continue', step: { name: 'run', retriesLeft: retriesLeft - 1 } };
  return { type: 'finished', result: 'failed' };
}
