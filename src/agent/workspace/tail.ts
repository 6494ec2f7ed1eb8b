const maxBytes = 64 * 1024;

/** Keeps the end of a command's output. A line is never cut, as half a secret would escape masking. */
export function createTail(): { add: (chunk: Buffer) => void; text: () => string } {
  let kept = Buffer.alloc(0);
  return {
    add(chunk) {
      // The extra byte tells whether the first line is whole.
      kept = Buffer.concat([kept, chunk]).subarray(-maxBytes - 1);
    },
    text() {
      if (kept.length <= maxBytes) return kept.toString();
      const lineEnd = kept.indexOf('\n');
      return lineEnd === -1 ? '' : kept.subarray(lineEnd + 1).toString();
    },
  };
}
