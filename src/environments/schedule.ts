import { parse, toSeconds } from 'iso8601-duration';
import { Refusal } from '../problem.ts';

// The library finds a duration anywhere in a text, so the whole text is checked first.
const DURATION =
  /^P(?=.)(\d+Y)?(\d+M)?(\d+W)?(\d+D)?(T(?=.)(\d+([.,]\d+)?H)?(\d+([.,]\d+)?M)?(\d+([.,]\d+)?S)?)?$/;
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

function secondsOf(duration: string, from: Date): number {
  const text = duration.trim().toUpperCase();
  try {
    if (DURATION.test(text)) return toSeconds(parse(text), from);
  } catch {
    // Only the last unit may have a fraction.
  }
  throw refusal(
    'invalid_duration',
    `"${duration}" is not an ISO 8601 duration.`,
    'Write it like PT90M, PT2H or P1DT12H.',
  );
}

function refusal(code: string, message: string, hint: string): Refusal {
  return new Refusal('invalid', { code, message, hint });
}
