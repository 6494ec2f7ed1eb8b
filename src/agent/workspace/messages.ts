/** A field that is undefined is left out. */
export type Request = Record<string, string | number | string[] | undefined>;
export type Reply = Partial<Record<string, string[]>>;

/** Writes a request as a line: see `supervisor/messages.py`. */
export function encodeRequest(request: Request): string {
  const words = Object.entries(request).flatMap(([name, values = []]) =>
    [values].flat().map((value) => `${name}:${Buffer.from(String(value)).toString('hex')}`),
  );
  return `${words.join(' ')}\n`;
}

export function decodeReply(data: Buffer): Reply {
  const reply: Reply = {};
  for (const [, name = '', value = ''] of data.toString().matchAll(/(\w+):(\w*)/g)) {
    (reply[name] ??= []).push(Buffer.from(value, 'hex').toString());
  }
  return reply;
}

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
