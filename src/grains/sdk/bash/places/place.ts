/** Stands for a value in a command's text. No template can hold or give it. */
export const MARK = '\0';

/** Where a value stands in a command. */
export interface ShellContext {
  /** Of its mark. */
  offset: number;
  /** `double` takes in unquoted here-documents; `literal` is where bash expands no variable. */
  quoting: 'bare' | 'double' | 'single' | 'ansi' | 'literal';
  /** How many command substitutions are around it. */
  depth: number;
  /** Where a backslash starts that would escape what is put in the value's place. */
  backslash?: number;
  /** Set where bash evaluates the value, so that only a number is safe. Ends the sentence "It stands …". */
  numeric?: string;
  /** The same where no value is safe. */
  refused?: string;
  isWholeCommand?: boolean;
}

/** From `start` up to `end`, in the command's text. */
export interface Span {
  start: number;
  end: number;
}

export interface Word extends Span {
  /** Without its quotes and backslashes. */
  text: string;
  places: ShellContext[];
  /** Those that are in no command substitution of this word. */
  own: ShellContext[];
  /** It is `name=(…)`, with no quotes around the parentheses. */
  isArray?: boolean;
}

/** A here-document whose delimiter is quoted. */
export interface LiteralDocument {
  delimiter: Span;
  /** Takes in the closing line, less its line break. */
  body: Span;
  /** With marks, and without the tabs that `<<-` removes. */
  text: string;
}

export function requireNumber(places: ShellContext[], where: string): void {
  for (const place of places) place.numeric ??= where;
}

export function refuse(places: ShellContext[], where: string): void {
  for (const place of places) place.refused ??= where;
}
