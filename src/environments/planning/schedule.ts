import type { Caller } from '../../access/people/caller.ts';
import { demand } from '../../access/people/permissions.ts';
import { secondsOf } from '../../blueprint/duration.ts';
import type { Policy } from '../../catalog/policies.ts';
import type { Environment } from '../../db/generated/client.ts';
import { Refusal } from '../../problem.ts';

const LATEST_END = Date.UTC(9999, 0);

export interface Schedule {
  duration?: string;
  endAt?: Date;
}

/** When an environment that is launched now ends by itself, if ever. */
export function scheduledEnd({ duration, endAt }: Schedule, policy: Policy, now: Date): Date | undefined {
  if (duration !== undefined && endAt) {
    throw refusal('conflicting_end', 'Both duration and scheduled_end_time are given.', 'Give one of them.');
  }
  const end = duration === undefined ? endAt : after(now, duration);
  if (!end) {
    const ends = [policy.defaultDuration, policy.maxDuration].flatMap((each) =>
      each ? [after(now, each)] : [],
    );
    return ends.sort((a, b) => a.getTime() - b.getTime())[0];
  }
  requireFuture(end, now);
  if (policy.alwaysOn) throw alwaysOn();
  requireWithin(policy, now, end);
  return end;
}

/** A live environment's new end: `endAt`, or else later by `duration` or the policy's default. */
export function movedEnd(
  { duration, endAt }: Schedule,
  { startedAt, scheduledEndAt: current }: Pick<Environment, 'startedAt' | 'scheduledEndAt'>,
  policy: Policy,
  now: Date,
): Date {
  const end = endAt ?? extended(current, duration ?? policy.defaultExtend, now);
  requireFuture(end, now);
  if (!current && policy.alwaysOn) throw alwaysOn();
  // An end may always come sooner, even under a policy that has become stricter since the launch.
  if (current && end > current) requireWithin(policy, startedAt, end);
  return end;
}

/** The end of a live environment that is asked for again: as if it were launched now, but within its policy's limit. */
export function renewedEnd(schedule: Schedule, startedAt: Date, policy: Policy, now: Date): Date | undefined {
  const end = scheduledEnd(schedule, policy, now);
  const latest = latestEnd(startedAt, policy.maxDuration);
  return end && latest && latest < end ? latest : end;
}

export function latestEnd(startedAt: Date, maxDuration: string | null): Date | undefined {
  return maxDuration === null ? undefined : after(startedAt, maxDuration);
}

/** Protection also keeps an environment past its policy's limit, which is not for its owner to decide. */
export function checkProtection({ maxDuration }: Policy, caller: Caller, spaceId: number): void {
  if (maxDuration !== null)
    demand(
      caller,
      'space_admin',
      { spaceId },
      'Protecting an environment whose blueprint has a max_duration',
    );
}

function extended(current: Date | null, duration: string | null, now: Date): Date {
  if (!current) {
    throw new Refusal('conflict', {
      code: 'no_scheduled_end',
      message: 'The environment has no end to put off.',
      hint: 'To give it one, set its scheduled_end_time.',
    });
  }
  if (duration !== null) return after(current > now ? current : now, duration);
  throw refusal(
    'duration_required',
    'No duration is given, and the blueprint has no default_extend.',
    'Give one, such as PT2H.',
  );
}

function after(start: Date, duration: string): Date {
  return new Date(start.getTime() + secondsOf(duration, start) * 1000);
}

function requireFuture(end: Date, now: Date): void {
  if (end > now && end.getTime() < LATEST_END) return;
  throw refusal(
    'invalid_end',
    'The environment would end in the past, or after the year 9998.',
    'Give a time to come.',
  );
}

function requireWithin({ maxDuration }: Policy, start: Date, end: Date): void {
  if (maxDuration === null || end <= after(start, maxDuration)) return;
  throw refusal(
    'max_duration_exceeded',
    `The blueprint's policy lets an environment last ${maxDuration} at most.`,
    `Have it end by ${after(start, maxDuration).toISOString()}.`,
  );
}

function alwaysOn(): Refusal {
  return refusal(
    'always_on',
    "The blueprint's policy is always_on, so its environments have no scheduled end.",
    'Give no duration or end time, and end it when it is no longer needed.',
  );
}

function refusal(code: string, message: string, hint: string): Refusal {
  return new Refusal('invalid', { code, message, hint });
}
