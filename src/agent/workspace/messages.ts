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
