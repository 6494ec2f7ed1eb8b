import type { Cursor } from './cursor.ts';
import { readExpansion, readSubstitution } from './expansions.ts';
import { requireNumber, type Word } from './place.ts';

const SEQUENCE = /\{[\w\0-]{1,40}(?:\.\.[\w\0-]{1,40}){1,2}\}/y;
/** Most of any command, and nothing starts in it. */
const PLAIN = /[\w./=-]+/y;
const ARRAY = /\w+\+?=\(/y;
const ELEMENT_ASSIGNMENT = /\w+(?=\[[^\n=]{0,200}\]\+?=)/y;

export function readWord(cursor: Cursor): Word {
  const isArray = cursor.peek(ARRAY) !== undefined;
  const word = cursor.record(() => {
    const element = cursor.take(ELEMENT_ASSIGNMENT);
    if (element) readSubscript(cursor, element);
    const array = cursor.take(ARRAY);
    if (array) readElements(cursor, array.replace(/\W+$/, ''));
    for (;;) {
      cursor.take(PLAIN);
      if (cursor.take(/[<>]\(/y)) readSubstitution(cursor);
      else if (cursor.take(/[?*+@]\(/y)) readUntil(cursor, ')');
      else if (cursor.peek(SEQUENCE)) readSequence(cursor);
      else if (cursor.isDone || ' \t\n;&|()<>'.includes(cursor.next)) return;
      else readPart(cursor);
    }
  });
  word.isArray = isArray;
  return word;
}

/** Reads one character, quotation or expansion of unquoted text. */
export function readPart(cursor: Cursor): void {
  if (cursor.take("$'")) {
    while (!cursor.isDone && !cursor.take("'")) {
      if (cursor.next === '\\') cursor.stepEscaped('ansi');
      else cursor.step('ansi');
    }
  } else if (cursor.take("'")) {
    while (!cursor.isDone && !cursor.take("'")) cursor.step('single');
  } else if (cursor.take('"')) {
    readExpanding(cursor, '"');
  } else if (cursor.next === '\\') {
    cursor.stepEscaped('bare');
  } else if (!readExpansion(cursor, 'bare')) {
    cursor.step('bare');
  }
}

/** Reads the rest of a double-quoted string or, with no `closer`, a here-document. */
export function readExpanding(cursor: Cursor, closer: '"' | ''): void {
  while (!cursor.isDone && !cursor.take(closer)) {
    if (cursor.next === '\\') cursor.stepEscaped('double');
    else if (!readExpansion(cursor, closer ? 'string' : 'document')) cursor.step('double');
  }
}

/** Reads until `open` brackets are closed. Quotes protect nothing here. */
export function readArithmetic(cursor: Cursor, brackets: '()' | '[]', open: number, where?: string): void {
  const expression = cursor.record(() => {
    for (let left = open; left > 0 && !cursor.isDone;) {
      if (cursor.next === brackets[0]) left += 1;
      if (cursor.next === brackets[1]) left -= 1;
      if (!readExpansion(cursor, 'document')) cursor.step('literal');
    }
  });
  cursor.survey.variables.evaluate(expression, where);
}

/** Reads `[…]` after an array's name, if it is there. */
export function readSubscript(cursor: Cursor, array: string): void {
  if (!cursor.take('[')) return;
  if (cursor.survey.variables.maps.has(array)) readUntil(cursor, ']');
  else readArithmetic(cursor, '[]', 1, "in an array's subscript");
}

export function skipComment(cursor: Cursor): void {
  while (!cursor.isDone && cursor.next !== '\n') cursor.step('double');
}

function readUntil(cursor: Cursor, closer: string): void {
  while (!cursor.isDone && !cursor.take(closer)) readPart(cursor);
}

function readElements(cursor: Cursor, array: string): void {
  const { arrays, maps } = cursor.survey.variables;
  arrays.add(array);
  // Its `declare` is only looked at once all its words are read.
  if (/ -\w*A\w* +\w+=\($/.test(cursor.text.slice(Math.max(cursor.index - 100, 0), cursor.index)))
    maps.add(array);
  while (!cursor.isDone && !cursor.take(')')) {
    if (cursor.next === '#') skipComment(cursor);
    else if (cursor.peek(/\[[^\n=]{0,200}\]\+?=/y)) readSubscript(cursor, array);
    else if (!cursor.take(/[ \t\n;&|(<>]/y)) readWord(cursor);
  }
}

/** Bash expands `{1..3}` before any variable. */
function readSequence(cursor: Cursor): void {
  const { places } = cursor.record(() => {
    while (!cursor.take('}')) cursor.step('literal');
  });
  requireNumber(places, 'in a sequence such as {1..3}');
}
