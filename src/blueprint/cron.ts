import { Cron } from 'croner';
import type { Problem } from '../problem.ts';

export interface CronSchedule {
  cron: string;
  /** An IANA name, such as `Europe/Berlin`. */
  timezone: string;
}

const FIELDS =
  'Write five fields: minute, hour, day of month, month and day of week. "0 2 * * *" is 02:00 each day.';

/** Why the schedule cannot be used, if it cannot. `path` is the field at fault. */
export function checkSchedule(schedule: CronSchedule): (Problem & { path: keyof CronSchedule }) | undefined {
  const { cron, timezone } = schedule;
  const badCron = (cause: string): Problem & { path: 'cron' } => ({
    code: 'invalid_cron',
    path: 'cron',
    message: `The schedule ${JSON.stringify(cron)} ${cause}.`,
    hint: FIELDS,
  });
  if (!isTimeZone(timezone)) {
    return {
      code: 'invalid_timezone',
      path: 'timezone',
      message: `There is no time zone ${JSON.stringify(timezone)}.`,
      hint: 'Give its IANA name, such as Europe/Berlin or UTC.',
    };
  }
  // The library would also take seconds, a year, or a single date.
  const fields = cron.trim().split(/\s+/).length;
  if (fields !== 5 && !/^\s*@\w+\s*$/.test(cron))
    return badCron(`has ${String(fields)} ${fields === 1 ? 'field' : 'fields'}, not 5`);
  if (cron.includes(':')) return badCron('holds a ":"');
  try {
    return nextTime(schedule, new Date()) ? undefined : badCron('names a day that never comes');
  } catch (error) {
    return badCron(`is not valid: ${(error as Error).message.replace(/^CronPattern: |\.$/g, '')}`);
  }
}

export function nextTime({ cron, timezone }: CronSchedule, after: Date): Date | null {
  return new Cron(cron.trim(), { timezone }).nextRun(after);
}

function isTimeZone(timeZone: string): boolean {
  try {
    new Intl.DateTimeFormat('en', { timeZone });
    return true;
  } catch {
    return false;
  }
}
