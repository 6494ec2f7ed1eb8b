import { plainLine } from './text.ts';

/** One of the API's times, to the second. */
export function formatTime(time: string): string {
  return plainLine(time).replace(/\.\d+/, '');
}

/** How long something took, or has taken so far. */
export function formatSpan(start: string, end?: string | null): string {
  return formatSeconds(Math.max(0, (end ? Date.parse(end) : Date.now()) - Date.parse(start)) / 1000);
}

export function formatSeconds(seconds: number): string {
  if (seconds < 60) return `${seconds.toFixed(1)} s`;
  return `${String(Math.floor(seconds / 60))} min ${String(Math.floor(seconds % 60))} s`;
}
