import { doOnce } from '../../access/once.ts';
import { loadPolicy, type Policy } from '../../catalog/policies.ts';
import type { Environment } from '../../db/generated/client.ts';
import { type Judge, withJudge } from '../../policies/verdicts.ts';
import type { Problem } from '../../problem.ts';
import type { DatabaseContext } from '../context.ts';
import type { Actor } from '../model/events.ts';
import { movedEnd, renewedEnd, type Schedule } from '../planning/schedule.ts';
import { requireAccepts } from '../status.ts';
import { withdrawExtensions } from '../store/approvals.ts';
import { type LockedEnvironment, saveEnvironment, withEnvironment } from '../store/lock.ts';
import { type Extender, FOR_END, mayExtend, warnOfExtensions } from './extensions.ts';

/** Moves an environment's end, within its blueprint's policy as it is now. With warnings, it has yet to be approved. */
export function reschedule(
  context: DatabaseContext,
  id: string,
  schedule: Schedule,
  actor: Actor,
  idempotencyKey?: string,
): Promise<{ endAt: Date; warnings: Problem[] }> {
  const repeatable = { key: idempotencyKey, actor: actor.name, request: ['reschedule', id, schedule] };
  const move = async (locked: LockedEnvironment, judge: Judge): Promise<string> => {
    requireAccepts(locked.environment.status, 'rescheduled');
    const { policy, ...row } = await loadSchedule(locked);
    const end = movedEnd(schedule, row, policy, new Date());
    const isMoved = await moveEnd(locked, row.scheduledEndAt, end, { actor, judge });
    if (isMoved)
      locked.events.push({
        type: 'request',
        action: 'reschedule',
        actor: actor.name,
        extended: !schedule.endAt,
        chainDepth: actor.chainDepth,
      });
    return (isMoved ? end : (row.scheduledEndAt ?? end)).toISOString();
  };
  return withJudge((judge) =>
    withEnvironment(context, id, async (locked) => ({
      endAt: new Date(await doOnce(locked.tx, locked.keyring, repeatable, () => move(locked, judge))),
      warnings: await warnOfExtensions(locked.tx, id, FOR_END),
    })),
  );
}

/** Counts the duration from now. A request that names no end leaves an environment that has none without one. */
export async function renew(
  locked: LockedEnvironment,
  schedule: Schedule,
  extender: Extender,
): Promise<boolean> {
  const { policy, startedAt, scheduledEndAt: current } = await loadSchedule(locked);
  const isGiven = (schedule.duration ?? schedule.endAt) !== undefined;
  const end = renewedEnd(schedule, startedAt, policy, new Date());
  if (!end || !(isGiven || (current && end > current))) return false;
  return moveEnd(locked, current, end, extender);
}

export async function removeEnd(locked: LockedEnvironment, extender: Extender): Promise<boolean> {
  return moveEnd(locked, (await loadSchedule(locked)).scheduledEndAt, null, extender);
}

/** False when it waits for approvals, which take the place of any for an earlier request. An end may always come sooner. */
async function moveEnd(
  locked: LockedEnvironment,
  current: Date | null,
  end: Date | null,
  extender: Extender,
): Promise<boolean> {
  await withdrawExtensions(locked, FOR_END);
  const isLater = current !== null && (end === null || end > current);
  if (isLater && !(await mayExtend(locked, { endAt: end?.toISOString() ?? null }, extender))) return false;
  await saveEnd(locked, end);
  return true;
}

export function saveEnd(locked: LockedEnvironment, scheduledEndAt: Date | null): Promise<void> {
  return saveEnvironment(locked, {}, { scheduledEndAt, endHeld: false });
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
