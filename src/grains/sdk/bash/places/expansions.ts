import { readCommands } from './commands.ts';
import { Cursor } from './cursor.ts';
import { MARK, refuse } from './place.ts';
import { readArithmetic, readPart, readSubscript } from './words.ts';

type Within = 'bare' | 'string' | 'document';

/** Reads what starts with `$` or a backtick. False when no such thing stands here. */
export function readExpansion(cursor: Cursor, within: Within): boolean {
  if (cursor.take('$((')) readArithmetic(cursor, '()', 2);
  else if (cursor.take('$[')) readArithmetic(cursor, '[]', 1);
  else if (cursor.take('$(')) readSubstitution(cursor);
  else if (cursor.take('${')) readParameter(cursor, within);
  else if (cursor.take('`')) readBackticks(cursor, within);
  else if (cursor.take(/\$(?=\0)/y)) readName(cursor, 'right after "$" (write \\$ for a dollar sign)');
  else return cursor.take('$$') !== undefined;
  return true;
}

export function readSubstitution(cursor: Cursor, isEnclosed = true): void {
  const outer = cursor.awaited;
  cursor.awaited = [];
  cursor.survey.depth += 1;
  readCommands(cursor, isEnclosed);
  cursor.survey.depth -= 1;
  cursor.awaited = outer;
}

/** Bash removes a level of backslashes, and then reads the text as commands. */
function readBackticks(cursor: Cursor, within: Within): void {
  const escape = within === 'string' ? /\\(?=[$`\\"])/y : /\\(?=[$`\\])/y;
  const indexes: number[] = [];
  let text = '';
  while (!cursor.isDone && cursor.next !== '`') {
    indexes.push(cursor.index);
    cursor.take(escape);
    text += cursor.next;
    cursor.index += 1;
  }
  const end = cursor.index;
  cursor.take('`');
  readSubstitution(new Cursor(text, cursor.survey, (index) => cursor.offsetOf(indexes[index] ?? end)), false);
}

function readParameter(cursor: Cursor, within: Within): void {
  const { variables } = cursor.survey;
  const isIndirect = cursor.take(/[!#](?!\})/y) === '!';
  const name = readName(cursor, "in a variable's name") || (cursor.take(/[@*#?$!-]/y) ?? '');
  const listsKeys = cursor.peek(/\[[@*]\]/y) !== undefined;
  readSubscript(cursor, name);
  if ((isIndirect && !listsKeys) || cursor.peek('@P')) variables.evaluate({ text: name, places: [] });

  const isRange = cursor.take(/:(?![-=?+])/y) !== undefined;
  const operator = cursor.take(/:?[-=?+]/y);
  const operand = cursor.record(() => {
    while (!cursor.isDone && cursor.next !== '}') {
      if (isRange) readRangePart(cursor);
      else if (operator && within !== 'bare') readQuotedDefault(cursor, within);
      else readPart(cursor);
    }
  });
  cursor.take('}');
  if (isRange) variables.evaluate(operand, 'in the offset or length of ${name:…}');
  if (operator?.endsWith('=')) variables.assign(name, operand);
}

function readName(cursor: Cursor, where: string): string {
  const { text, places } = cursor.record(() => {
    while (cursor.next === MARK || cursor.peek(/\w/y)) cursor.step('double');
  });
  refuse(places, where);
  return text;
}

function readRangePart(cursor: Cursor): void {
  if (!readExpansion(cursor, 'document')) cursor.step('double');
}

/** In `"${name:-…}"` a single quote is an ordinary character, and nothing is split. */
function readQuotedDefault(cursor: Cursor, within: Within): void {
  if (cursor.next === '"' || (within === 'string' && cursor.peek("$'"))) readPart(cursor);
  else if (cursor.next === '\\') cursor.stepEscaped('double');
  else if (!readExpansion(cursor, within)) cursor.step('double');
}
