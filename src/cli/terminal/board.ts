import { aside } from './screen.ts';

const SPINNER = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';
const FRAME_MS = 120;

/** Lines that are redrawn in place on a terminal, under those that stay. */
export interface Board {
  say: (text: string) => void;
  show(draw: (spinner: string) => string[]): void;
  clear(): void;
}

export function createBoard(): Board {
  let height = 0;
  let timer: NodeJS.Timeout | undefined;

  function replace(lines: string[]): void {
    const room = Math.max(2, (process.stderr.rows || 24) - 2);
    const shown =
      lines.length > room
        ? [...lines.slice(0, room - 1), `  and ${String(lines.length - room + 1)} more`]
        : lines;
    const erase = height > 0 ? `\x1b[${String(height)}F\x1b[J` : '';
    // With wrapping off, a line takes one row however wide it is.
    const text = shown.map((line) => `\x1b[?7l${line}\x1b[?7h\n`).join('');
    process.stderr.write(erase + text);
    height = shown.length;
  }

  function clear(): void {
    clearInterval(timer);
    replace([]);
  }

  return {
    clear,
    say(text) {
      replace([]);
      aside.say(text);
    },
    show(draw) {
      if (!aside.fancy) return;
      const frame = (): void => {
        replace(draw(SPINNER.charAt(Math.floor(Date.now() / FRAME_MS) % SPINNER.length)));
      };
      clearInterval(timer);
      timer = setInterval(frame, FRAME_MS).unref();
      frame();
    },
  };
}
