import { LineCounter } from 'yaml';
import type { Problem } from '../../problem.ts';
import { LIMITS } from '../limits.ts';
import type { Mention } from '../model.ts';
import { didYouMean } from '../suggest.ts';
import type { Position, ScalarNode } from '../yaml/tree.ts';

export interface Finding extends Pick<Problem, 'code' | 'message' | 'hint'> {
  /** A name and what it might have meant. A near one takes the place of `hint`. */
  near?: [name: string, candidates: Iterable<string>];
}

const MAX_TEXT = 1000;

/** Collects what is found while reading one file, and gives each finding its line and column. */
export class Findings {
  private readonly lines = new LineCounter();
  private readonly lists = { errors: new Map<string, Problem>(), warnings: new Map<string, Problem>() };
  private readonly causes = new Set<string>();
  private readonly mentioned = new Map<string, Mention>();

  constructor(private readonly text: string) {
    this.lines.addNewLine(0);
    for (let at = text.indexOf('\n'); at !== -1; at = text.indexOf('\n', at + 1))
      this.lines.addNewLine(at + 1);
  }

  error(place: Position, finding: Finding): void {
    this.add('errors', place, finding);
  }

  /** An error that explains the others, and so comes before them. */
  cause(place: Position, finding: Finding): void {
    this.causes.add(finding.code);
    this.error(place, finding);
  }

  warn(place: Position, finding: Finding): void {
    this.add('warnings', place, finding);
  }

  mention(place: Position, type: Mention['type'], name: string): void {
    this.mentioned.set(`${String(place.offset)} ${type} ${name}`, { type, name, ...this.locate(place) });
  }

  /** The same findings, for keys that not every agent reads: errors become warnings, and nothing named must exist. */
  lenient(): Findings {
    return Object.assign(Object.create(this) as Findings, {
      error: this.warn.bind(this),
      mention: () => undefined,
    });
  }

  hasErrors(): boolean {
    return this.lists.errors.size > 0;
  }

  locate({ offset }: Position): { line: number; column: number } {
    const { line, col } = this.lines.linePos(offset);
    return { line, column: col };
  }

  /** Where an excerpt stands in a scalar of many lines. Escapes and folding can hide it, which gives the scalar's start. */
  within(node: ScalarNode, excerpt: string): Position {
    const index = this.text.slice(node.offset, node.end).indexOf(excerpt);
    return { offset: node.offset + Math.max(index, 0), path: node.path };
  }

  /** Each list in file order, but for the causes. */
  summarise(): { errors: Problem[]; warnings: Problem[]; mentions: Mention[] } {
    const rank = ({ code }: Problem): number => Number(!this.causes.has(code));
    return {
      errors: [...this.lists.errors.values()].sort((a, b) => rank(a) - rank(b) || byPosition(a, b)),
      warnings: [...this.lists.warnings.values()].sort(byPosition),
      mentions: [...this.mentioned.values()].sort(byPosition),
    };
  }

  private add(name: 'errors' | 'warnings', place: Position, { code, message, hint, near }: Finding): void {
    const list = this.lists[name];
    if (list.size >= LIMITS.problems) {
      list.set('more', {
        code: `too_many_${name}`,
        message: `Only the first ${String(LIMITS.problems)} ${name} are listed.`,
      });
      return;
    }
    // A mistake under an anchor is one mistake, however often the anchor is used.
    const identity = `${String(place.offset)} ${clip(message)}`;
    if (list.has(identity)) return;
    const advice = (near && didYouMean(...near)) ?? hint;
    list.set(identity, {
      code,
      message: clip(message),
      ...(advice !== undefined && { hint: clip(advice) }),
      ...(place.path !== '' && { path: clip(place.path) }),
      ...this.locate(place),
    });
  }
}

function byPosition(a: Pick<Problem, 'line' | 'column'>, b: Pick<Problem, 'line' | 'column'>): number {
  return (a.line ?? Infinity) - (b.line ?? Infinity) || (a.column ?? 0) - (b.column ?? 0);
}

/** Findings quote the file, and are stored and printed. */
function clip(text: string): string {
  const short = text.length > MAX_TEXT ? `${text.slice(0, MAX_TEXT)}…` : text;
  return short.toWellFormed().replace(/\p{Cc}/gu, ' ');
}
