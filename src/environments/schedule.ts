import { secondsOf } from '../blueprint/duration.ts';
import { Refusal } from '../problem.ts';

const LATEST_END = Date.UTC(9999, 0);

export interface Schedule {
  duration?: string;
  endAt?: Date;
}

/** When an environment ends by itself, if ever. */
export function scheduledEnd({ duration, endAt }: Schedule, now: Date): Date | undefined {
  if (duration !== undefined && endAt) {
    throw refusal('conflicting_end', 'Both duration and scheduled_end_time are given.', 'Give one of them.');
  }
  const end = duration === undefined ? endAt : new Date(now.getTime() + secondsOf(duration, now) * 1000);
  if (end && !(end > now && end.getTime() < LATEST_END)) {
    throw refusal(
      'invalid_end',
      'The environment would end in the past, or after the year 9998.',
      'Give a time to come, or none for no end.',
    );
  }
  return end;
}

function refusal(code: string, message: string, hint: string): Refusal {
  return new Refusal('invalid', { code, message, hint });
}
