import type { Prisma } from '../../db/generated/client.ts';
import { withdrawApprovals } from './approval-rows.ts';
import { cancelRuns } from './cancel-runs.ts';
import { type Change, decide, type Event, hasEnded, type Progress, reach } from './decide.ts';
import { graphRows } from './graph-rows.ts';
import type { Locked } from './lock.ts';
import { renderOutputs } from './render-outputs.ts';
import { rereadInputs } from './reread-inputs.ts';
import { startGrains } from './start-grains.ts';

/**
 * Applies what `decide` makes of an event. A grain that needs no agent finishes at once and is a further
 * event, so the transaction ends only when all that is left is in agents' hands.
 */
export async function advance(locked: Locked, first: Event): Promise<void> {
  const rows = graphRows(locked);
  const { status, busy, failed } = locked.environment;
  let progress: Progress = { status, busy, failed };

  for (let events = [first]; events.length > 0;) {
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
    events = [...cancelled, ...(await startGrains(locked, starts, progress.busy - starts.length))];
  }

  await rows.save();
  // A rerun in which nothing had to run comes back to the same status, and its outputs may still have changed.
  await saveProgress(locked, progress, progress.status !== status || first.type === 'rerun');
}

async function saveProgress(locked: Locked, progress: Progress, moved: boolean): Promise<void> {
  const { tx, environment, events, topics } = locked;
  const { id, awaiting } = environment;
  if (!moved && !events.some(({ type }) => type === 'approval')) return saveCounters(locked, progress);
  const data = { ...progress, awaiting, ...(moved ? await onEntering(locked, progress) : {}) };
  const { status } = await tx.environment.update({ where: { id }, data, select: { status: true } });
  events.push({ type: 'environment', status, awaiting: awaiting > 0 });
  topics.push(`environment:${id}`);
}

/** Along a chain, one grain takes the place of another and nothing changes. */
async function saveCounters({ tx, environment }: Locked, { busy, failed }: Progress): Promise<void> {
  if (busy === environment.busy && failed === environment.failed) return;
  await tx.$executeRaw`UPDATE environments SET busy = ${busy}, failed = ${failed} WHERE id = ${environment.id}`;
}

async function onEntering(locked: Locked, { status }: Progress): Promise<Prisma.EnvironmentUpdateInput> {
  if (status === 'active' || status === 'active_with_error') {
    const { outputs, errors } = await renderOutputs(locked);
    return {
      outputs,
      errors: JSON.stringify(errors),
      status: errors.length > 0 ? 'active_with_error' : status,
    };
  }
  if (!hasEnded(status)) return {};
  await locked.tx.pin.updateMany({ where: { environmentId: locked.environment.id }, data: { treeId: null } });
  return { endedAt: new Date(), secrets: null };
}
