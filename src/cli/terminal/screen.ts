import { safeJson } from './text.ts';

const CODES = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33, cyan: 36 };
export type Colour = keyof typeof CODES;

export interface Screen {
  /** A terminal whose user has not asked for plain output. */
  fancy: boolean;
  paint: (colour: Colour, text: string) => string;
  /** Takes text that is already safe. */
  say: (text: string) => void;
}

/** For a command's result. */
export const out = createScreen(process.stdout);
/** For progress, advice and errors. */
export const aside = createScreen(process.stderr);

export function printJson(value: unknown): void {
  out.say(safeJson(value, 2));
}

function createScreen(stream: NodeJS.WriteStream): Screen {
  const fancy = stream.isTTY && !process.env.NO_COLOR && process.env.TERM !== 'dumb';
  return {
    fancy,
    paint: (colour, text) => (fancy ? `\x1b[${String(CODES[colour])}m${text}\x1b[0m` : text),
    say(text) {
      stream.write(`${text}\n`);
    },
  };
}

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
