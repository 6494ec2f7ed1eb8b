import type { Logger } from 'pino';
import { removeIdleMirrors } from '../catalog/mirror.ts';
import { resumeSyncs } from '../catalog/sync.ts';
import { isDatabaseUnavailable } from '../db/errors.ts';
import { enqueue, removeDeadJobs } from '../db/queue.ts';
import { expireReview, findExpiredReviews } from '../environments/commands/cancel.ts';
import { endIfDue } from '../environments/commands/end.ts';
import { expireExtensions, findExpiredExtensions } from '../environments/commands/extensions.ts';
import type { ServerContext } from '../environments/context.ts';
import { findOverdue, findStalled, QUEUE_TASK } from '../environments/store/operations.ts';
import { beginOrStopRun, findDueRuns } from '../workflows/begin-run.ts';
import { closeRun, requeueRun } from './close.ts';
import { replaceLostJobs } from './pin-late.ts';
import { findExpired, remindAgents } from './store/leases.ts';

/** Picks up whatever a crash, a lost job or the clock has left undone. Any number of servers may sweep at once. */
export async function sweep(context: ServerContext, log: Logger, servingSeconds: number): Promise<void> {
  const { prisma, leases } = context.db;
  // One row that cannot be handled must not hold up the rest.
  const attempt = async <T>(work: Promise<T>): Promise<T | undefined> =>
    work.catch((error: unknown) => {
      log.warn({ err: error }, 'the sweep could not finish a step');
      return undefined;
    });

  // Nor must an environment whose lock a frozen process holds. It gets its turn in a later sweep.
  const impatient = { ...context, db: { ...context.db, prisma: leases } };
  const passedOver = new Set<string>();
  async function change(environmentId: string, work: () => Promise<unknown>): Promise<void> {
    if (passedOver.has(environmentId)) return;
    await attempt(
      work().catch((error: unknown) => {
        if (isDatabaseUnavailable(error)) passedOver.add(environmentId);
        throw error;
      }),
    );
  }

  const expired = await attempt(findExpired(leases, servingSeconds));
  if (!expired) return;
  for (const run of expired)
    await change(run.environmentId, () =>
      run.isConfirmed ? closeRun(impatient, run, 'expired', INTERRUPTED) : requeueRun(impatient, run),
    );
  await attempt(remindAgents(leases));

  const overdue = await attempt(findOverdue(leases));
  for (const id of overdue ?? []) await change(id, () => endIfDue(impatient, id));

  const dueRuns = await attempt(findDueRuns(leases));
  for (const { id } of dueRuns ?? []) await change(id, () => beginOrStopRun(impatient, id));

  const unreviewed = await attempt(findExpiredReviews(leases));
  for (const id of unreviewed ?? []) await change(id, () => expireReview(impatient, id));

  const unapproved = await attempt(findExpiredExtensions(leases));
  for (const id of unapproved ?? []) await change(id, () => expireExtensions(impatient, id));

  const stalled = (await attempt(findStalled(leases))) ?? [];
  await attempt(
    enqueue(
      leases,
      stalled.map((id) => ({ task: QUEUE_TASK, id })),
    ),
  );
  await attempt(replaceLostJobs(leases));
  await attempt(resumeSyncs(context.catalog));
  await attempt(removeDeadJobs(prisma));
  await attempt(removeIdleMirrors(context.catalog));
}

const INTERRUPTED = {
  status: 'interrupted',
  error: {
    code: 'interrupted',
    message: 'The agent stopped answering while this run was under way, so its effects are unknown.',
    hint: 'It may have got further than its log shows. Reconcile the environment to run it again; "retries" does so unasked.',
  },
} as const;
