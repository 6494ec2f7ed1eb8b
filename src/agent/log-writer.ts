import type { Masker } from '../masking/masker.ts';
import { LOG_HEAD_BYTES, LOG_TAIL_BYTES, type Output } from '../protocol/messages.ts';

const BATCH_MS = 100;
const BATCH_BYTES = 256 * 1024;
/** Bounds what endless output costs the database, and what of it is lost if the agent dies. */
const TAIL_MS = 1000;

export interface LogWriter {
  /** Resolves late when the database lags, which slows the process that writes. */
  write: (chunk: Buffer) => Promise<void>;
  /** Gives the last batch unstored, if it is in the log's head, so that it can go with the run's result. */
  close(): Promise<Output | undefined>;
}

/** Masks a run's output and stores it in batches, in order. Past the log's head, only what may be its tail is sent. */
export function createLogWriter(masker: Masker, store: (output: Output) => Promise<void>): LogWriter {
  const masking = masker.stream();
  let batch: Buffer[] = [];
  let batchBytes = 0;
  /** Where the batch starts in the run's output. */
  let offset = 0;
  let timer: NodeJS.Timeout | undefined;
  let stored = Promise.resolve();

  function add(data: Buffer): void {
    batch.push(data);
    batchBytes += data.length;
    if (offset >= LOG_HEAD_BYTES && batchBytes > 2 * LOG_TAIL_BYTES) take(batchBytes - LOG_TAIL_BYTES);
  }

  function take(bytes: number): Buffer {
    const all = Buffer.concat(batch);
    batch = [all.subarray(bytes)];
    batchBytes -= bytes;
    offset += bytes;
    return all.subarray(0, bytes);
  }

  /** The batch is cut only when its turn comes, so that a slow database has no queue of them. */
  async function storeBatch(): Promise<void> {
    if (offset < LOG_HEAD_BYTES) await storeNext(Math.min(batchBytes, LOG_HEAD_BYTES - offset));
    if (offset < LOG_HEAD_BYTES) return;
    take(Math.max(0, batchBytes - LOG_TAIL_BYTES));
    await storeNext(batchBytes);
  }

  async function storeNext(bytes: number): Promise<void> {
    const at = offset;
    if (bytes > 0) await store({ offset: at, data: take(bytes) });
  }

  function flush(): Promise<void> {
    clearTimeout(timer);
    timer = undefined;
    stored = stored.then(storeBatch);
    return stored;
  }

  return {
    async write(chunk) {
      add(masking.push(chunk));
      if (offset < LOG_HEAD_BYTES && batchBytes >= BATCH_BYTES) await flush();
      // A failure stays in `stored`, where the next awaited flush finds it.
      else
        timer ??= setTimeout(
          () => void flush().catch(() => undefined),
          offset < LOG_HEAD_BYTES ? BATCH_MS : TAIL_MS,
        );
    },
    async close() {
      add(masking.end());
      if (offset + batchBytes > LOG_HEAD_BYTES) return flush().then(() => undefined);
      clearTimeout(timer);
      await stored;
      return batchBytes > 0 ? { offset, data: take(batchBytes) } : undefined;
    },
  };
}
