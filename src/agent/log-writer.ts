import type { Masker } from '../access/masking.ts';

const BATCH_MS = 100;
const BATCH_BYTES = 256 * 1024;

export interface LogWriter {
  /** Resolves late when the database lags, which slows the process that writes. */
  write: (chunk: Buffer) => Promise<void>;
  close(): Promise<void>;
}

/** Masks a run's output and stores it in batches, in order. */
export function createLogWriter(
  masker: Masker,
  store: (offset: number, data: Buffer) => Promise<void>,
): LogWriter {
  const masking = masker.stream();
  let batch: Buffer[] = [];
  let batchBytes = 0;
  let offset = 0;
  let timer: NodeJS.Timeout | undefined;
  let stored = Promise.resolve();

  function add(data: Buffer): void {
    batch.push(data);
    batchBytes += data.length;
  }

  function flush(): Promise<void> {
    clearTimeout(timer);
    timer = undefined;
    const [at, data] = [offset, Buffer.concat(batch)];
    offset += data.length;
    batch = [];
    batchBytes = 0;
    if (data.length > 0) stored = stored.then(() => store(at, data));
    return stored;
  }

  return {
    async write(chunk) {
      add(masking.push(chunk));
      if (batchBytes >= BATCH_BYTES) await flush();
      // A failure stays in `stored`, where the next awaited flush finds it.
      else timer ??= setTimeout(() => void flush().catch(() => undefined), BATCH_MS);
    },
    async close() {
      add(masking.end());
      await flush();
    },
  };
}
