import type { Masker } from '../masking/masker.ts';
import { isDoneSoon } from '../patience.ts';
import { LOG_HEAD_BYTES, LOG_TAIL_BYTES, type Output } from '../protocol/messages.ts';
import { createBacklog } from './backlog.ts';

/** A run's result waits for a batch that is on its way, so this is well above a remote agent's round trip. */
const BATCH_MS = 250;
const BATCH_BYTES = 256 * 1024;
/** With its encoding, this passes a proxy that takes requests of 1 MB. */
const LARGEST_CHUNK_BYTES = 512 * 1024;
/** Bounds what endless output costs the database, and what of it is lost if the agent dies. */
const TAIL_MS = 1000;

export interface LogWriter {
  /** Resolves late when the server lags, which slows the process that writes. While it is away, output waits on disk. */
  write: (chunk: Buffer) => Promise<void>;
  /** Gives the last batch unstored, if it is in the log's head, so that it can go with the run's result. */
  finish(): Promise<Output | undefined>;
  close: () => void;
}

/** Masks a run's output and stores it in batches, in order. Past the log's head, only what may be its tail is sent. */
export function createLogWriter(
  masker: Masker,
  store: (output: Output) => Promise<void>,
  directory: string,
): LogWriter {
  const masking = masker.stream();
  const head = createBacklog(directory);
  let tail: Buffer[] = [];
  let tailBytes = 0;
  let written = 0;
  let sinceFlush = 0;
  let isStalled = false;
  let timer: NodeJS.Timeout | undefined;
  let stored = Promise.resolve();

  function add(data: Buffer): void {
    const room = Math.max(0, LOG_HEAD_BYTES - written);
    written += data.length;
    if (room > 0) head.push(data.subarray(0, room));
    if (data.length <= room) return;
    tail.push(data.subarray(room));
    tailBytes += data.length - room;
    if (tailBytes > 2 * LOG_TAIL_BYTES)
      [tail, tailBytes] = [[Buffer.concat(tail).subarray(-LOG_TAIL_BYTES)], LOG_TAIL_BYTES];
  }

  const headOffset = (): number => Math.min(written, LOG_HEAD_BYTES) - head.size();
  const takeFromHead = (): Output => ({ offset: headOffset(), data: head.take(LARGEST_CHUNK_BYTES) });

  /** A batch is cut only when its turn comes, so that a slow server has no queue of them. */
  async function storeBatch(): Promise<void> {
    const end = Math.min(written, LOG_HEAD_BYTES);
    while (head.size() > 0 && (headOffset() < end || written >= LOG_HEAD_BYTES)) await store(takeFromHead());
    const data = Buffer.concat(tail).subarray(-LOG_TAIL_BYTES);
    const offset = written - data.length;
    [tail, tailBytes] = [[], 0];
    for (let at = 0; at < data.length; at += LARGEST_CHUNK_BYTES)
      await store({ offset: offset + at, data: data.subarray(at, at + LARGEST_CHUNK_BYTES) });
    isStalled = false;
  }

  function flush(): Promise<void> {
    clearTimeout(timer);
    timer = undefined;
    sinceFlush = 0;
    stored = stored.then(storeBatch);
    // A failure stays in `stored`, where the next awaited flush finds it.
    stored.catch(() => undefined);
    return stored;
  }

  return {
    async write(chunk) {
      add(masking.push(chunk));
      sinceFlush += chunk.length;
      if (written > LOG_HEAD_BYTES || sinceFlush < BATCH_BYTES) {
        timer ??= setTimeout(() => void flush(), written > LOG_HEAD_BYTES ? TAIL_MS : BATCH_MS);
        return;
      }
      const flushed = flush();
      isStalled ||= !(await isDoneSoon(flushed));
      if (isStalled && !head.spill()) await flushed;
    },
    async finish() {
      add(masking.end());
      clearTimeout(timer);
      await stored;
      if (written > LOG_HEAD_BYTES) await flush();
      while (head.size() > 0) {
        const next = takeFromHead();
        if (head.size() === 0) return next;
        await store(next);
      }
      return undefined;
    },
    close: () => {
      head.close();
    },
  };
}
