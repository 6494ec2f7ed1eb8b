import { Prisma } from '../../db/generated/client.ts';
import { sendWrites } from '../lifecycle/held-writes.ts';
import { withdrawApprovals } from '../store/approvals.ts';
import type { Locked } from '../store/lock.ts';
import { cancelRuns } from '../store/runs.ts';
import { graphRows } from '../store/steps.ts';
import { type Change, decide, type Event, hasEnded, type Progress, reach } from './decide.ts';
import { renderOutputs } from './render-outputs.ts';
import { rereadInputs } from './reread-inputs.ts';
import { startGrains } from './start-steps.ts';

/**
 * Applies what `decide` makes of an event. A grain that needs no agent finishes at once and is a further
 * event, so the transaction ends only when all that is left is in agents' hands.
 */
export async function advance(locked: Locked, first: Event): Promise<void> {
  const rows = graphRows(locked);
  const { status, busy, failed } = locked.environment;
  let progress: Progress = { status, busy, failed };

  for (let events = [first]; events.length > 0;) {
    await sendWrites(locked);
    const before = progress.status;
    const changes: Change[] = [];
    for (const event of events) {
      for (const change of decide(progress, await rows.load(reach(progress, event)), event)) {
        if (change.type === 'progress') progress = change.progress;
        else if (change.type === 'grain') rows.set(change.grain);
        else changes.push(change);
      }
    }
    if (progress.status === 'terminating' && before !== 'terminating') await rereadInputs(locked, {});
    const cancels = changes.some(({ type }) => type === 'cancel_runs');
    const cancelled = cancels ? [...(await cancelRuns(locked)), ...(await withdrawApprovals(locked))] : [];
    const starts = changes.filter((change) => change.type === 'start');
    events = [...cancelled, ...(await startGrains(locked, rows, starts, progress.busy - starts.length))];
    rows.save();
  }

  for (const event of locked.events)
    if (event.type === 'grain' && rows.isSkipped(event.path)) event.skipped = true;
  // A rerun in which nothing had to run comes back to the same status, and its outputs may still have changed.
  await saveProgress(locked, progress, progress.status !== status || first.type === 'rerun');
}

/** What the environment's row gets as it enters a status. */
interface Entry {
  status: Progress['status'];
  outputs?: string;
  errors?: string;
}

async function saveProgress(locked: Locked, progress: Progress, moved: boolean): Promise<void> {
  const { environment, events, topics, writes } = locked;
  const { id, awaiting } = environment;
  const { busy, failed } = progress;
  const isNews = moved || events.some(({ type }) => type === 'approval');
  // Along a chain, one grain takes the place of another and nothing changes.
  if (!isNews && busy === environment.busy && failed === environment.failed) return;

  const { status, outputs, errors }: Entry = moved ? await enter(locked, progress) : progress;
  writes.push(Prisma.sql`
    UPDATE environments SET
      status = ${status}::environment_status, busy = ${busy}, failed = ${failed}, awaiting = ${awaiting},
      outputs = coalesce(${outputs ?? null}, outputs), errors = coalesce(${errors ?? null}, errors),
      runs_held = runs_held AND ${busy > 0}
    WHERE id = ${id}`);
  if (!isNews) return;
  events.push({ type: 'environment', status, awaiting: awaiting > 0 });
  topics.push(`environment:${id}`);
}

async function enter(locked: Locked, { status }: Progress): Promise<Entry> {
  const { tx, environment } = locked;
  if (status === 'active' || status === 'active_with_error') {
    await sendWrites(locked);
    const { outputs, errors } = await renderOutputs(locked);
    return {
      outputs,
      errors: JSON.stringify(errors),
      status: errors.length > 0 ? 'active_with_error' : status,
    };
  }
  if (hasEnded(status)) {
    await tx.$executeRaw`
      WITH released AS (UPDATE pins SET tree_id = NULL WHERE environment_id = ${environment.id}),
      unbound AS (DELETE FROM bindings WHERE environment_id = ${environment.id})
      UPDATE environments SET ended_at = clock_timestamp(), secrets = NULL WHERE id = ${environment.id}`;
  }
  return { status };
}
