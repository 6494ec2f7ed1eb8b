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
