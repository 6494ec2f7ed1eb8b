const headerBytes = 5;

/** Splits the supervisor's output into frames: see `supervisor/channel.py`. */
export async function* readFrames(
  stream: AsyncIterable<Buffer>,
): AsyncGenerator<{ kind: string; data: Buffer }> {
  let unread: Buffer = Buffer.alloc(0);
  for await (const chunk of stream) {
    unread = unread.length === 0 ? chunk : Buffer.concat([unread, chunk]);
    while (unread.length >= headerBytes) {
      const end = headerBytes + unread.readUInt32BE(1);
      if (unread.length < end) break;
      yield { kind: unread.toString('latin1', 0, 1), data: unread.subarray(headerBytes, end) };
      unread = unread.subarray(end);
    }
  }
}
