/** Whole lines, since a chunk may end inside a character or an escape. */
export async function* readLines(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<string[]> {
  const decoder = new TextDecoder();
  let unfinished = '';
  for await (const chunk of chunks) {
    const [first = '', ...rest] = decoder.decode(chunk, { stream: true }).split('\n');
    const lines = [unfinished + first, ...rest];
    unfinished = lines.pop() ?? '';
    if (lines.length > 0) yield lines.flatMap(splitAtReturns);
  }
  unfinished += decoder.decode();
  if (unfinished) yield splitAtReturns(unfinished);
}

function splitAtReturns(line: string): string[] {
  return line.replace(/\r$/, '').split('\r');
}
