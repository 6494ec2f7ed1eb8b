import { Refusal } from '../../problem.ts';
import type { DatabaseContext } from '../context.ts';
import { advance } from '../engine/advance.ts';
import { withEnvironment } from '../store/lock.ts';
import { CANCELLED, cancelRuns, type RunRef } from '../store/runs.ts';
import { saveSteps } from '../store/steps.ts';

/** Stops one run, which fails its grain without a retry. The environment's other branches go on. */
export function cancelRun(
  context: DatabaseContext,
  { id, environmentId }: RunRef,
  actor: string,
): Promise<void> {
  return withEnvironment(context, environmentId, async (locked) => {
    const { tx, events } = locked;
    const {
      status,
      cancelRequested,
      grainPath: path,
    } = await tx.run.findUniqueOrThrow({
      where: { id },
      select: { status: true, cancelRequested: true, grainPath: true },
    });
    if (cancelRequested) return;
    if (status !== 'queued' && status !== 'running') {
      throw new Refusal('conflict', {
        code: 'run_closed',
        message: `The run is over, with the status "${status}".`,
      });
    }
    events.push({ type: 'request', action: 'cancel_run', actor, path });
    if ((await cancelRuns(locked, id)).length === 0) return;
    await saveSteps(locked, new Map([[path, { error: JSON.stringify(CANCELLED) }]]));
    await advance(locked, { type: 'finished', path, status: 'cancelled' });
  });
}
