import type { Problem } from '../../problem.ts';
import type { Screen } from './screen.ts';
import { indent, plain, plainLine } from './text.ts';

const WIDEST_EXCERPT = 120;

export interface SourceFile {
  name: string;
  lines: string[];
}

/** As a compiler would: the message, the source line with a caret if there is one, and the hint. */
export function formatProblem(
  { paint }: Screen,
  severity: 'error' | 'warning',
  { message, hint, line, column = 1 }: Problem,
  source?: SourceFile,
): string {
  const colour = severity === 'error' ? 'red' : 'yellow';
  const place = source && [plainLine(source.name), ...(line ? [line, column] : [])].join(':');
  const text = indent(plain(message)).trimStart();
  const lines = [`${place ? `${paint('bold', place)}: ` : ''}${paint(colour, `${severity}:`)} ${text}`];
  const sourceLine = line ? source?.lines[line - 1] : undefined;
  if (sourceLine !== undefined) {
    const start = Math.max(0, column - WIDEST_EXCERPT + 20);
    const show = (end: number): string => plain(sourceLine.slice(start, end)).replaceAll('\t', ' ');
    const gutter = (label: string): string => paint('dim', `  ${label.padStart(String(line).length)} | `);
    lines.push(
      gutter(String(line)) + show(start + WIDEST_EXCERPT),
      gutter('') + ' '.repeat(show(column - 1).length) + paint(colour, '^'),
    );
  }
  if (hint) lines.push(indent(`${paint('cyan', 'hint:')} ${plain(hint)}`));
  return lines.join('\n');
}
