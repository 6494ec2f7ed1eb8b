import { open, stat } from 'node:fs/promises';
import { Refusal } from '../../problem.ts';
import { leadsOut } from './bounds.ts';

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
  try {
    // A background process may have swapped it for a link since.
    if (await leadsOut(path, `/proc/self/fd/${String(file.fd)}`)) return undefined;
    const { buffer, bytesRead } = await file.read({
      buffer: Buffer.allocUnsafe(size - from),
      position: from,
    });
    return { text: buffer.toString('utf8', 0, bytesRead), whole: from === start };
  } finally {
    await file.close();
  }
}

/** Undefined for anything but a regular file, since opening a named pipe would block for ever, and for a link out of its run. */
export async function sizeOf(path: string): Promise<number | undefined> {
  const stats = await stat(path).catch(() => undefined);
  return stats?.isFile() && !(await leadsOut(path)) ? stats.size : undefined;
}

/** For a file that a command was to write in full, and did not. */
export function unwritten(what: string): Refusal {
  return new Refusal('invalid', {
    code: 'outputs_not_written',
    message: `The run could not write ${what} to the agent's disk.`,
    hint: "Free space in the agent's data directory, and reconcile the environment.",
  });
}
