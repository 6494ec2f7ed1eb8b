import { doOnce } from '../../access/once.ts';
import { loadPolicy, type Policy } from '../../catalog/policies.ts';
import type { Environment } from '../../db/generated/client.ts';
import type { DatabaseContext } from '../context.ts';
import type { Actor } from '../model/events.ts';
import { movedEnd, renewedEnd, type Schedule } from '../planning/schedule.ts';
import { requireAccepts } from '../status.ts';
import { type LockedEnvironment, saveEnvironment, withEnvironment } from '../store/lock.ts';

/** Moves an environment's end, within its blueprint's policy as it is now. Gives the new end. */
export function reschedule(
  context: DatabaseContext,
  id: string,
  schedule: Schedule,
  { name: actor, chainDepth }: Actor,
  idempotencyKey?: string,
): Promise<Date> {
  const repeatable = { key: idempotencyKey, actor, request: ['reschedule', id, schedule] };
  return withEnvironment(context, id, async (locked) => {
    const move = async (): Promise<string> => {
      requireAccepts(locked.environment.status, 'rescheduled');
      const { policy, ...row } = await loadSchedule(locked);
      const scheduledEndAt = movedEnd(schedule, row, policy, new Date());
      await saveEnvironment(locked, {}, { scheduledEndAt, endHeld: false });
      const extended = !schedule.endAt;
      locked.events.push({ type: 'request', action: 'reschedule', actor, extended, chainDepth });
      return scheduledEndAt.toISOString();
    };
    return new Date(await doOnce(locked.tx, locked.keyring, repeatable, move));
  });
}

/** Counts the duration from now. A request that names no end leaves an environment that has none without one. */
export async function renew(locked: LockedEnvironment, schedule: Schedule): Promise<void> {
  const { policy, startedAt, scheduledEndAt: current } = await loadSchedule(locked);
  const isGiven = (schedule.duration ?? schedule.endAt) !== undefined;
  const scheduledEndAt = renewedEnd(schedule, startedAt, policy, new Date());
  if (scheduledEndAt && (isGiven || (current && scheduledEndAt > current)))
    await saveEnvironment(locked, {}, { scheduledEndAt, endHeld: false });
}

export async function loadSchedule({
  tx,
  environment,
  space,
}: LockedEnvironment): Promise<Pick<Environment, 'startedAt' | 'scheduledEndAt'> & { policy: Policy }> {
  const row = await tx.environment.findUniqueOrThrow({
    where: { id: environment.id },
    select: { startedAt: true, scheduledEndAt: true, repositoryName: true },
  });
  const blueprint = { name: environment.blueprintName, repository: row.repositoryName ?? undefined };
  return { ...row, policy: await loadPolicy(tx, space.id, blueprint) };
}
