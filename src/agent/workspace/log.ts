import { unlessAborted } from './unless-aborted.ts';

interface Log {
  /** Settles when the sink has taken the chunk, or at once after an abort. */
  write: (chunk: Buffer) => Promise<void>;
  say: (line: string) => void;
  flush: () => Promise<void>;
}

/** Puts a command's output and our own lines in one order, and hands the sink one chunk at a time. */
export function openLog(sink: (chunk: Buffer) => Promise<void>, signal: AbortSignal): Log {
  let written = Promise.resolve();
  let atLineStart = true;

  function append(chunk: Buffer): Promise<void> {
    atLineStart = chunk.at(-1) === 0x0a;
    written = written.then(() => sink(chunk));
    // A failure stays in the chain, and reaches whoever writes next.
    written.catch(() => undefined);
    return written;
  }

  return {
    // A stalled sink must not hold up a cancel. The supervisor limits what is written after one.
    write: (chunk) => unlessAborted(append(chunk), signal),
    say: (line) => void append(Buffer.from(`${atLineStart ? '' : '\n'}${line}\n`)),
    flush: () => written.catch(() => undefined),
  };
}

const maxBytes = 64 * 1024;

/** Keeps the end of a command's output. A line is never cut, as half a secret would escape masking. */
export function createTail(): { add: (chunk: Buffer) => void; text: () => string } {
  const chunks: Buffer[] = [];
  let bytes = 0;
  return {
    add(chunk) {
      chunks.push(chunk);
      bytes += chunk.length;
      while (chunks[0] && bytes - chunks[0].length > maxBytes) bytes -= chunks.shift()?.length ?? 0;
    },
    text() {
      // The extra byte tells whether the first line is whole.
      const kept = Buffer.concat(chunks).subarray(-maxBytes - 1);
      if (kept.length <= maxBytes) return kept.toString();
      const lineEnd = kept.indexOf('\n');
      return lineEnd === -1 ? '' : kept.subarray(lineEnd + 1).toString();
    },
  };
}
