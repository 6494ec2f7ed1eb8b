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
