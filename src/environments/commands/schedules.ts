import { createHash } from 'node:crypto';
import type { Logger } from 'pino';
import { type CronSchedule, nextTime } from '../../blueprint/cron.ts';
import type { Schedule } from '../../db/generated/client.ts';
import type { DatabaseContext } from '../context.ts';
import { SCHEDULER } from '../model/events.ts';
import { grainId } from '../model/graph.ts';
import type { OperationRequest } from '../model/operations.ts';
import { requireAccepts } from '../status.ts';
import { type LockedEnvironment, withEnvironment } from '../store/lock.ts';
import { listOpen } from '../store/operations.ts';
import { DRIFT_SCHEDULE, findDueSchedules, saveDriftSchedule } from '../store/schedules.ts';
import { queueOperation } from './submit.ts';

const MINUTE_MS = 60_000;

export function setDriftSchedule(
  context: DatabaseContext,
  id: string,
  schedule: CronSchedule | null,
): Promise<void> {
  return withEnvironment(context, id, async (locked) => {
    if (schedule) requireAccepts(locked.environment.status, 'operated on');
    await saveDriftSchedule(locked, schedule);
    await fireDue(locked);
  });
}

/** Looks again under each lock, so that of several servers only one fires each schedule. */
export async function fireSchedules(
  context: DatabaseContext,
  log: Logger,
  signal: AbortSignal,
): Promise<void> {
  const { leases } = context.db;
  // An environment whose lock a frozen process holds must not hold up the rest. It gets its turn later.
  const impatient = { ...context, db: { ...context.db, prisma: leases } };
  for (const id of new Set((await findDueSchedules(leases)).map(({ environmentId }) => environmentId))) {
    if (signal.aborted) return;
    await withEnvironment(impatient, id, fireDue).catch((error: unknown) => {
      log.warn({ err: error, environment: id }, 'a schedule could not be fired, and will be tried again');
    });
  }
}

/** The next time counts from now, so the times that an outage has missed come to one. */
async function fireDue(locked: LockedEnvironment): Promise<void> {
  const { tx, environment } = locked;
  const open = new Set((await listOpen(tx, environment.id)).map(({ id }) => id));
  for (const { now, ...schedule } of await findDueSchedules(tx, environment.id)) {
    const { environmentId, grainKey, action, dueAt } = schedule;
    const isDue = dueAt !== null && !open.has(schedule.operationId ?? '');
    await tx.schedule.updateMany({
      where: { environmentId, grainKey, action },
      data: {
        dueAt: nextDue(schedule, now, (after) => nextTime(schedule, after)),
        operationId: isDue ? await fire(locked, schedule) : undefined,
      },
    });
  }
}

/** Each schedule has its own place within the minute, so that a thousand of them do not start at once. */
export function nextDue(
  { environmentId, grainKey, action }: Pick<Schedule, 'environmentId' | 'grainKey' | 'action'>,
  now: Date,
  nextMinute: (after: Date) => Date | null,
): Date | null {
  const digest = createHash('sha256').update([environmentId, grainKey, action].join('\n')).digest();
  const offset = digest.readUInt32BE() % MINUTE_MS;
  const minute = nextMinute(new Date(now.getTime() - offset));
  return minute && new Date(minute.getTime() + offset);
}

async function fire(
  locked: LockedEnvironment,
  { environmentId, grainKey, action }: Schedule,
): Promise<string> {
  const { tx } = locked;
  // It runs the code that was deployed, so an agent that serves only admins serves it if they deployed that.
  const deploy = await tx.operation.findFirst({
    where: { environmentId, kind: { in: ['launch', 'update'] }, startedAt: { not: null } },
    orderBy: { serial: 'desc' },
    select: { askedByAdmin: true },
  });
  const actor = { ...SCHEDULER, isAdmin: deploy?.askedByAdmin ?? false };
  let request: OperationRequest = { kind: 'drift_check', grains: [], isFromMember: false };
  if (grainKey !== DRIFT_SCHEDULE.grainKey) {
    const { position } = await tx.grain.findUniqueOrThrow({
      where: { environmentId_key: { environmentId, key: grainKey } },
    });
    const grains = [{ id: grainId(environmentId, position) }];
    request = { kind: 'action', target: { name: action }, grains, inputs: {}, isFromMember: false };
  }
  return queueOperation(locked, { request, actor });
}
