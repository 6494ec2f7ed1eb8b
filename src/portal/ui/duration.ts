import { parse, toSeconds } from 'iso8601-duration';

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
