// string-width is slow to load, so this stays out of text.ts, which every command imports.
import stringWidth from 'string-width';
import { out } from './screen.ts';

export function printTable(titles: string[], rows: string[][]): void {
  out.say(formatTable([titles.map((title) => out.paint('bold', title)), ...rows]));
}

/** Lines up cells that are already safe to print. A cell may hold colours and wide characters. */
export function formatTable(rows: string[][]): string {
  const widths: number[] = [];
  for (const row of rows)
    row.forEach((cell, column) => (widths[column] = Math.max(widths[column] ?? 0, stringWidth(cell))));
  const pad = (cell: string, column: number): string =>
    cell + ' '.repeat((widths[column] ?? 0) - stringWidth(cell));
  return rows.map((row) => row.map(pad).join('  ').trimEnd()).join('\n');
}
