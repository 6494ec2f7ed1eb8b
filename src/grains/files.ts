import { open, stat } from 'node:fs/promises';
import { buffer } from 'node:stream/consumers';

/**
 * The last `limit` bytes after `start` of a file that a run may have written; undefined when there is none.
 * A run decides how large its files are, so none is ever read whole.
 */
export async function readEnd(
  path: string,
  limit: number,
  start = 0,
): Promise<{ text: string; whole: boolean } | undefined> {
  const size = await sizeOf(path);
  if (size === undefined) return undefined;
  if (size <= start) return { text: '', whole: true };
  const from = Math.max(start, size - limit);
  const file = await open(path);
  const bytes = await buffer(file.createReadStream({ start: from, end: size - 1 }));
  return { text: bytes.toString(), whole: from === start };
}

/** Undefined for anything but a regular file: opening a named pipe would block for ever. */
export async function sizeOf(path: string): Promise<number | undefined> {
  const stats = await stat(path).catch(() => undefined);
  return stats?.isFile() ? stats.size : undefined;
}

export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
