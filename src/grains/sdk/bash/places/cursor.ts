import { Refusal } from '../../../../problem.ts';
import { type LiteralDocument, MARK, refuse, type ShellContext, type Word } from './place.ts';
import type { Variables } from './variables.ts';

/** Each level is another pass over what it holds, on the server's one thread. */
const DEEPEST_NESTING = 24;

/** What has been found in a command so far. */
export interface Survey {
  places: ShellContext[];
  documents: LiteralDocument[];
  variables: Variables;
  /** Of command substitutions. */
  depth: number;
  /** Of anything that is being read. */
  nesting: number;
}

/** A position in a command, or in a part that bash reads a second time: backticks, a here-document. */
export class Cursor {
  index = 0;
  /** The here-documents whose bodies start after the next line break. */
  awaited: { delimiter: Word; isQuoted: boolean; stripsTabs: boolean }[] = [];

  constructor(
    readonly text: string,
    readonly survey: Survey,
    /** Where an index of this text is in the whole command. */
    readonly offsetOf: (index: number) => number = (index) => index,
  ) {}

  get isDone(): boolean {
    return this.index >= this.text.length;
  }

  /** Empty at the end. */
  get next(): string {
    return this.text.charAt(this.index);
  }

  /** Moves past what stands here, if it matches. A pattern must be sticky. */
  take(expected: string | RegExp): string | undefined {
    const found = this.peek(expected);
    this.index += found?.length ?? 0;
    return found;
  }

  peek(expected: string | RegExp): string | undefined {
    if (typeof expected === 'string')
      return this.text.startsWith(expected, this.index) ? expected : undefined;
    expected.lastIndex = this.index;
    return expected.exec(this.text)?.[0];
  }

  /** Moves past one character, and notes it if it is a value. */
  step(quoting: ShellContext['quoting']): ShellContext | undefined {
    const { places, depth } = this.survey;
    const place = this.next === MARK ? { offset: this.offsetOf(this.index), quoting, depth } : undefined;
    if (place) places.push(place);
    this.index += 1;
    return place;
  }

  /** Moves past a backslash and the character after it. */
  stepEscaped(quoting: ShellContext['quoting']): void {
    const backslash = this.offsetOf(this.index);
    this.index += 1;
    const place = this.step(quoting);
    if (place && quoting === 'ansi') refuse([place], "after a backslash in $'…'");
    else if (place) place.backslash = backslash;
  }

  nest(read: () => void): void {
    this.survey.nesting += 1;
    if (this.survey.nesting > DEEPEST_NESTING) {
      throw new Refusal('invalid', {
        code: 'nesting_too_deep',
        message: `A shell command nests more than ${String(DEEPEST_NESTING)} levels of expansions and parentheses.`,
        hint: 'Move it into a script under "files".',
      });
    }
    read();
    this.survey.nesting -= 1;
  }

  /** Gives what `read` moves past. */
  record(read: () => void): Word {
    const { index, survey } = this;
    const known = survey.places.length;
    this.nest(read);
    const places = survey.places.slice(known);
    return {
      start: this.offsetOf(index),
      end: this.offsetOf(this.index),
      text: this.text.slice(index, this.index).replace(/\$?'|["\\]/g, ''),
      places,
      own: places.filter(({ depth }) => depth === survey.depth),
    };
  }
}
