import { loadPolicy } from '../../catalog/policies.ts';
import type { DatabaseContext } from '../context.ts';
import { movedEnd, type Schedule } from '../planning/schedule.ts';
import { requireAccepts } from '../status.ts';
import { withEnvironment } from '../store/lock.ts';

/** Moves an environment's end, within its blueprint's policy as it is now. Gives the new end. */
export function reschedule(
  context: DatabaseContext,
  id: string,
  schedule: Schedule,
  actor: string,
): Promise<Date> {
  return withEnvironment(context, id, async ({ tx, environment, space, events }) => {
    requireAccepts(environment.status, 'rescheduled');
    const row = await tx.environment.findUniqueOrThrow({
      where: { id },
      select: { startedAt: true, scheduledEndAt: true, repositoryName: true },
    });
    const blueprint = { name: environment.blueprintName, repository: row.repositoryName ?? undefined };
    const scheduledEndAt = movedEnd(schedule, row, await loadPolicy(tx, space.id, blueprint), new Date());
    await tx.environment.updateMany({ where: { id }, data: { scheduledEndAt, endHeld: false } });
    events.push({ type: 'request', action: 'reschedule', actor, extended: !schedule.endAt });
    return scheduledEndAt;
  });
}
