import { randomUUID } from 'node:crypto';
import { closeSync, mkdirSync, openSync, readSync, unlinkSync, writeSync } from 'node:fs';
import { join } from 'node:path';

/** Bytes that wait to be sent, first in and first out. */
export interface Backlog {
  size(): number;
  push(data: Buffer): void;
  /** Moves what is in memory to disk. False if the disk did not take all of it. */
  spill(): boolean;
  /** At most that many, and at least one unless it is empty. */
  take(bytes: number): Buffer;
  close(): void;
}

/** Its file has no name once it is open, so a crash leaves nothing behind. */
export function createBacklog(directory: string): Backlog {
  let memory: Buffer[] = [];
  let inMemory = 0;
  let file: number | undefined;
  let [readAt, writeAt] = [0, 0];

  function takeFromMemory(count: (all: Buffer) => number): Buffer {
    const all = Buffer.concat(memory);
    const bytes = Math.min(count(all), all.length);
    memory = [all.subarray(bytes)];
    inMemory -= bytes;
    return all.subarray(0, bytes);
  }

  function openFile(): number {
    const path = join(directory, randomUUID());
    mkdirSync(directory, { recursive: true, mode: 0o700 });
    const opened = openSync(path, 'wx+', 0o600);
    unlinkSync(path);
    return opened;
  }

  return {
    size: () => writeAt - readAt + inMemory,
    push(data) {
      memory.push(data);
      inMemory += data.length;
    },
    spill() {
      try {
        writeAt += takeFromMemory((all) =>
          writeSync((file ??= openFile()), all, 0, all.length, writeAt),
        ).length;
      } catch {
        return false;
      }
      return inMemory === 0;
    },
    take(bytes) {
      if (file === undefined || readAt === writeAt) return takeFromMemory(() => bytes);
      const data = Buffer.allocUnsafe(Math.min(bytes, writeAt - readAt));
      const read = readSync(file, data, 0, data.length, readAt);
      readAt += read;
      return data.subarray(0, read);
    },
    close() {
      if (file !== undefined) closeSync(file);
      file = undefined;
      [readAt, writeAt] = [0, 0];
    },
  };
}
