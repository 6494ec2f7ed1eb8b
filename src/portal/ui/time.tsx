import { parse, toSeconds } from 'iso8601-duration';
import { type ReactNode, useEffect, useState } from 'react';

const UNITS = [
  ['d', 86_400_000],
  ['h', 3_600_000],
  ['min', 60_000],
  ['s', 1000],
] as const;

/** In the two largest units. */
export function describeSpan(ms: number): string {
  if (ms < 1000) return `${Math.max(0, Math.round(ms))} ms`;
  if (ms < 10_000) return `${(ms / 1000).toFixed(1)} s`;
  return UNITS.map(([unit, size], index) => ({
    unit,
    count: Math.floor((ms % (UNITS[index - 1]?.[1] ?? Infinity)) / size),
  }))
    .slice(UNITS.findIndex(([, size]) => ms >= size))
    .slice(0, 2)
    .filter(({ count }) => count > 0)
    .map(({ unit, count }) => `${count} ${unit}`)
    .join(' ');
}

/** Time that is left is never rounded up. */
function describeDistance(ms: number): string {
  if (ms >= 60_000) return `in ${describeSpan(ms - (ms % 60_000))}`;
  if (ms > -30_000) return ms > 10_000 ? 'in under a minute' : 'just now';
  const minutes = Math.round((ms - 1) / 60_000);
  const format = new Intl.RelativeTimeFormat('en');
  if (Math.abs(minutes) < 90) return format.format(minutes, 'minute');
  if (Math.abs(minutes) < 48 * 60) return format.format(Math.round(minutes / 60), 'hour');
  return format.format(Math.round(minutes / 1440), 'day');
}

const USUAL = ['PT30M', 'PT1H', 'PT2H', 'PT4H', 'PT8H', 'P1D', 'P3D', 'P7D', 'P30D'];

/** The usual ISO 8601 durations that a policy allows, with its own among them, shortest first. */
export function listDurations(longest?: string | null, preferred?: string | null): string[] {
  const all = [...USUAL, longest ?? [], preferred ?? []].flat();
  return [...new Map(all.map((duration) => [lengthOf(duration), duration]))]
    .filter(([length]) => !longest || length <= lengthOf(longest))
    .sort(([a], [b]) => a - b)
    .map(([, duration]) => duration);
}

export function describeDuration(duration: string): string {
  return Object.entries<number>({ ...parse(duration) })
    .filter(([, count]) => count > 0)
    .map(([units, count]) => `${count} ${count === 1 ? units.slice(0, -1) : units}`)
    .join(' ');
}

function lengthOf(duration: string): number {
  return toSeconds(parse(duration));
}

export function useNow(everyMs: number): number {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), everyMs);
    return () => clearInterval(timer);
  }, [everyMs]);
  return now;
}

export function When({ time }: { time: string }): ReactNode {
  const now = useNow(10_000);
  return (
    <time dateTime={time} title={new Date(time).toLocaleString()}>
      {describeDistance(Date.parse(time) - now)}
    </time>
  );
}

/** The date and the time, in the browser's time zone. */
export function Moment({ time }: { time: string }): ReactNode {
  const date = new Date(time);
  return (
    <time dateTime={time} title={date.toString()}>
      {date.toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'short' })}
    </time>
  );
}
