import { checkCommand, checkCondition, dropKeywords } from './builtins.ts';
import type { Cursor } from './cursor.ts';
import { awaitDocument, readDocuments } from './documents.ts';
import { requireNumber, type Word } from './place.ts';
import { readArithmetic, readWord, skipComment } from './words.ts';

const BLANKS = /(?:[ \t]|\\\n)+/y;
const REDIRECTION = /\d*(?:<<<|<<-?|&>>?|[<>]&|>[>|]|<>|[<>](?!\())/y;

/** Reads to the end of the text or, if `isEnclosed`, past the closing parenthesis. */
export function readCommands(cursor: Cursor, isEnclosed: boolean): void {
  let words: Word[] = [];
  let openCases = 0;
  const finish = (): void => {
    checkCommand(words, cursor.survey.variables);
    words = [];
  };
  while (!cursor.isDone) {
    if (cursor.take(BLANKS)) continue;
    const redirection = cursor.take(REDIRECTION);
    if (redirection) {
      readTarget(cursor, redirection);
    } else if (cursor.next === '#') {
      skipComment(cursor);
    } else if (cursor.take('\n')) {
      finish();
      readDocuments(cursor);
    } else if (cursor.take(/[;&|]/y)) {
      finish();
    } else if (cursor.take('((')) {
      finish();
      readArithmetic(cursor, '()', 2);
    } else if (cursor.take('(')) {
      finish();
      cursor.nest(() => {
        readCommands(cursor, true);
      });
    } else if (cursor.take(')')) {
      if (isEnclosed && openCases === 0) break;
      // It ends a pattern of `case`.
      words = [];
    } else {
      const word = readWord(cursor);
      const isName = words.length < 8 && dropKeywords(words).length === 0;
      if (isName && word.text === 'case') openCases += 1;
      if (isName && word.text === 'esac' && openCases > 0) openCases -= 1;
      if (isName && word.text === 'function') cursor.take(/[ \t]+[\w:.-]+/y);
      else if (isName && word.text === '[[') checkCondition(readCondition(cursor), cursor.survey.variables);
      else words.push(word);
    }
  }
  finish();
}

function readTarget(cursor: Cursor, operator: string): void {
  cursor.take(BLANKS);
  if (/(?<!<)<<-?$/.test(operator)) {
    awaitDocument(cursor, operator.endsWith('-'));
    return;
  }
  const { places } = readWord(cursor);
  // Bash expands this word a second time when it is no number.
  if (operator.endsWith('&')) requireNumber(places, `after "${operator}"`);
}

function readCondition(cursor: Cursor): Word[] {
  const words: Word[] = [];
  while (!cursor.isDone && !cursor.take(/\]\](?![^\s;&|)])/y)) {
    if (!cursor.take(BLANKS) && !cursor.take(/[\n;&|()<>]/y)) words.push(readWord(cursor));
  }
  return words;
}
