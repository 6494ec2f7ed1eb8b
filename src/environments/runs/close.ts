import type { GrainResult } from '../../blueprint/scope.ts';
import { Prisma, type RunStatus } from '../../db/generated/client.ts';
import { notify } from '../../db/notifications.ts';
import type { Outcome } from '../../grains/kind.ts';
import type { Problem } from '../../problem.ts';
import { advance } from '../lifecycle/advance.ts';
import type { Continue, Finished } from '../lifecycle/decide.ts';
import { withEnvironment } from '../lifecycle/lock.ts';
import { seal } from '../sealed.ts';
import type { Store } from '../yard.ts';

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
  plan?: Outcome['plan'];
  stale?: boolean;
}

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
    const { tx, keyring } = locked;
    const error = result.error ? JSON.stringify(result.error) : null;
    const plan =
      result.status === 'succeeded' && result.plan ? seal(keyring, 'plan', result.plan.saved) : null;
    const [closed] = await tx.$queryRaw<{ path: string; phase: string }[]>`
      UPDATE runs SET
        status = ${result.status}::run_status, exit_code = ${result.exitCode ?? null}, error = ${error},
        warnings = coalesce(${result.warnings ? JSON.stringify(result.warnings) : null}, warnings),
        finished_at = clock_timestamp(), lease_expires_at = NULL, spec = NULL, plan = ${plan}
      WHERE id = ${run.id} AND ${EXPECTED[expected]}
      RETURNING grain_path AS path, phase::text`;
    if (!closed) return;

    const { path, phase } = closed;
    const left = phase === 'deploy' && result.left ? seal(keyring, 'result', result.left) : undefined;
    await tx.grain.updateMany({
      where: { environmentId: run.environmentId, path },
      data: { result: left, error },
    });
    await notify(tx, `log:${run.id}`);
    await advance(locked, eventOf(run, result, { path, started: expected !== 'queued' && phase !== 'plan' }));
  });
}

function eventOf(
  run: RunRef,
  { status, plan, stale }: RunResult,
  grain: Pick<Finished, 'path' | 'started'>,
): Finished | Continue {
  if (status === 'succeeded' && plan) {
    return { type: 'continue', ...grain, step: { name: 'review', runId: run.id, summary: plan.summary } };
  }
  if (status === 'failed' && stale) return { type: 'continue', ...grain, step: { name: 'run' } };
  return {
    type: 'finished',
    ...grain,
    result: status === 'succeeded' || status === 'cancelled' ? status : 'failed',
  };
}
