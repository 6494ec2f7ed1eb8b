import { parse, toSeconds } from 'iso8601-duration';
import { Refusal } from '../problem.ts';

// The library finds a duration anywhere in a text, so the whole text is checked first.
const DURATION =
  /^P(?=.)(\d+Y)?(\d+M)?(\d+W)?(\d+D)?(T(?=.)(\d+([.,]\d+)?H)?(\d+([.,]\d+)?M)?(\d+([.,]\d+)?S)?)?$/;

/** Months and years are as long as they are after `from`. Undefined for what is no ISO 8601 duration. */
export function parseDuration(duration: string, from = new Date(0)): number | undefined {
  const text = duration.trim().toUpperCase();
  try {
    return DURATION.test(text) ? toSeconds(parse(text), from) : undefined;
  } catch {
    // Only the last unit may have a fraction.
    return undefined;
  }
}

export function secondsOf(duration: string, from?: Date): number {
  const seconds = parseDuration(duration, from);
  if (seconds !== undefined) return seconds;
  throw new Refusal('invalid', {
    code: 'invalid_duration',
    message: `"${duration}" is not an ISO 8601 duration.`,
    hint: 'Write it like PT90M, PT2H or P1DT12H.',
  });
}
