/* eslint-disable no-control-regex -- Terminals are steered with control characters. */
import Anser from 'anser';

const STYLE = /\x1b\[[\d;]*m/g;
const RESET = /^\x1b\[0*m$/;
const MOST_CARRIED = 8;

export interface Lines {
  /** Each starts with the styles that earlier lines left on, so that it can be drawn alone. */
  readonly all: string[];
  push(chunk: Uint8Array): void;
}

export function createLines(): Lines {
  const decoder = new TextDecoder();
  const all: string[] = [];
  let carried: string[] = [];
  let unfinished = '';
  return {
    all,
    push(chunk) {
      if (unfinished !== '') all.pop();
      const lines = (unfinished + decoder.decode(chunk, { stream: true })).split('\n');
      unfinished = lines.pop() ?? '';
      for (const line of lines) {
        all.push(carried.join('') + overwrite(line));
        for (const [style] of line.matchAll(STYLE))
          carried = RESET.test(style) ? [] : [...carried, style].slice(-MOST_CARRIED);
      }
      if (unfinished !== '') all.push(carried.join('') + overwrite(unfinished));
    },
  };
}

/** A line as it is seen, without its escape codes. */
export function visibleText(line: string): string {
  return line.includes('\x1b') ? Anser.ansiToText(line) : line;
}

/** A progress bar draws over its line, and only the last drawing counts. */
function overwrite(line: string): string {
  return line.split('\r').findLast((part) => part !== '') ?? '';
}
