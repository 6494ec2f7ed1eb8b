import { MARK, refuse, type Word } from './place.ts';
import type { Variables } from './variables.ts';

const KEYWORD = /^(if|then|elif|else|while|until|do|time|coproc|builtin|command|-p|--|[!{])$/;
const ASSIGNMENT = /^(\w+)(?:\[.*?\])?\+?=/s;
const COMPARISON = /^-(eq|ne|lt|le|gt|ge)$/;
/** A name can hold a subscript, and a subscript can hold commands. */
const AS_NAME = "in a variable's name";

export function dropKeywords(words: Word[]): Word[] {
  const first = words.findIndex(({ text }) => !KEYWORD.test(text));
  return first === -1 ? [] : words.slice(first);
}

/** Marks the values that one of bash's own commands would evaluate, however they are quoted. */
export function checkCommand(written: Word[], variables: Variables): void {
  const words = dropKeywords(written);
  const first = words.findIndex((word) => noteAssignment(word, variables) === undefined);
  const [name, ...args] = first === -1 ? [] : dropKeywords(words.slice(first));
  const command = name?.text ?? '';
  if (command === MARK && args.length === 0) {
    for (const place of name?.own ?? []) place.isWholeCommand = true;
  } else if (/^(declare|typeset|local|readonly|export)$/.test(command)) {
    checkDeclaration(command, args, variables);
  } else if (command === 'let') {
    for (const word of args) variables.evaluate(word);
  } else if (/^(read|unset|mapfile|readarray)$/.test(command)) {
    const names = args.filter(
      (_, index) => command === 'unset' || !/^-\w*[dinNptu]$/.test(args[index - 1]?.text ?? ''),
    );
    for (const { own } of names) refuse(own, AS_NAME);
  } else if (command === 'for' || command === 'select') {
    refuse(args[0]?.own ?? [], AS_NAME);
    for (const word of args.slice(2)) variables.assign(args[0]?.text ?? '', word);
  } else if (command === 'printf') {
    checkPrintf(args);
  } else if (command === 'test' || command === '[') {
    // One value could be "-v", and the next a name.
    for (const [index, { text }] of args.entries())
      if (text === '-v' || text === MARK)
        refuse(args[index + 1]?.own ?? [], `where "${command}" may take it for a variable's name`);
  }
}

/** The same for the words between `[[` and `]]`. */
export function checkCondition(words: Word[], variables: Variables): void {
  for (const [index, { text }] of words.entries()) {
    if (text === '-v') refuse(words[index + 1]?.own ?? [], AS_NAME);
    if (!COMPARISON.test(text)) continue;
    for (const operand of [words[index - 1], words[index + 1]])
      if (operand) variables.evaluate(operand, `in arithmetic, beside "${text}" in [[ ]]`);
  }
}

/** Gives the variable's name, if the word is an assignment. */
function noteAssignment(word: Word, variables: Variables): string | undefined {
  const name = ASSIGNMENT.exec(word.text)?.[1];
  if (name !== undefined) variables.assign(name, word);
  return name;
}

function checkDeclaration(command: string, args: Word[], variables: Variables): void {
  const options = new Set(args.flatMap(({ text }) => (/^-\w+$/.test(text) ? [text] : [])).join(''));
  for (const word of args) {
    const assigned = noteAssignment(word, variables);
    const name = assigned ?? word.text;
    const isReference = command !== 'export' && options.has('n');
    if (assigned === undefined || isReference) refuse(word.own, AS_NAME);
    if (name.startsWith('-')) continue;
    if (options.has('i')) variables.evaluate({ text: name, places: [] });
    if (options.has('A')) variables.maps.add(name);
    if (options.has('a') || options.has('A')) variables.arrays.add(name);
    // Bash reads the text that an array is declared with as code, unless it saw the parentheses itself.
    const isParsedAgain = variables.arrays.has(name) || word.text.startsWith(`${name}[`);
    if (isParsedAgain && !word.isArray) refuse(word.own, `in text that "${command}" reads as an array`);
  }
}

function checkPrintf([first, second]: Word[]): void {
  if (first?.text === '-v') refuse(second?.own ?? [], AS_NAME);
  else if (second && /^(-|-v.*)?\0/s.test(first?.text ?? ''))
    refuse(first?.own ?? [], 'where "printf" may take it for an option');
}
