import { Refusal } from '../../problem.ts';
import type { Piece } from '../rendered.ts';
import type { Segment } from './evaluate.ts';
import { quote } from './render-errors.ts';

const BLANKS = ' \t\n';
const ESCAPABLE_IN_DOUBLE_QUOTES = '$`"\\';

/** Quotes and backslashes work as in POSIX sh. Nothing is expanded, and only code is split. */
export function splitWords(segments: Segment[], template: string): Piece[][] {
  const splitter = new Splitter();
  for (const { piece, isCode } of segments) {
    if (isCode) for (const character of piece.text) splitter.read(character, piece);
    else splitter.insert(piece);
  }
  if (splitter.openQuote !== undefined) {
    throw new Refusal('invalid', {
      code: 'unbalanced_quotes',
      message: `A ${splitter.openQuote} is never closed in: ${quote(template)}`,
      hint: 'Close it, or put a backslash before it.',
    });
  }
  return splitter.finish();
}

class Splitter {
  openQuote: string | undefined;
  private readonly words: Piece[][] = [];
  /** Undefined between words; empty after `''`. */
  private word: Piece[] | undefined;
  /** The piece that holds a backslash still waiting for its character. */
  private escape: Piece | undefined;
  private lastSource: Piece | undefined;

  read(character: string, from: Piece): void {
    if (this.escape) {
      this.readEscaped(character, from, this.escape);
    } else if (character === this.openQuote) {
      this.openQuote = undefined;
    } else if (character === '\\' && this.openQuote !== "'") {
      this.escape = from;
    } else if (this.openQuote !== undefined) {
      this.append(character, from);
    } else if (character === '"' || character === "'") {
      this.openQuote = character;
      this.word ??= [];
    } else if (BLANKS.includes(character)) {
      this.endWord();
    } else {
      this.append(character, from);
    }
  }

  /** A value is quoted already, so a backslash before it has nothing to escape and stays. */
  insert(value: Piece): void {
    this.keepBackslash();
    if (value.text !== '') this.append(value.text, value);
  }

  finish(): Piece[][] {
    this.keepBackslash();
    this.endWord();
    return this.words;
  }

  private readEscaped(character: string, from: Piece, backslash: Piece): void {
    this.escape = undefined;
    if (character === '\n') return;
    if (this.openQuote === '"' && !ESCAPABLE_IN_DOUBLE_QUOTES.includes(character))
      this.append('\\', backslash);
    this.append(character, from);
  }

  private keepBackslash(): void {
    if (this.escape) this.append('\\', this.escape);
    this.escape = undefined;
  }

  private append(text: string, from: Piece): void {
    this.word ??= [];
    const last = this.word.at(-1);
    if (last && (from === this.lastSource || (last.origin === 'author' && from.origin === 'author')))
      last.text += text;
    else this.word.push({ ...from, text });
    this.lastSource = from;
  }

  private endWord(): void {
    if (this.word) this.words.push(this.word);
    this.word = undefined;
  }
}
