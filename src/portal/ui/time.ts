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

export function describeDistance(ms: number): string {
  const minutes = Math.round(ms / 60_000);
  const format = new Intl.RelativeTimeFormat('en');
  if (minutes === 0) return ms > 10_000 ? 'in under a minute' : 'just now';
  if (Math.abs(minutes) < 90) return format.format(minutes, 'minute');
  if (Math.abs(minutes) < 48 * 60) return format.format(Math.round(minutes / 60), 'hour');
  return format.format(Math.round(minutes / 1440), 'day');
}
