import { textOf, type Piece } from '../../blueprint/rendered.ts';
import { Refusal } from '../../problem.ts';
import { hasJinja, isNumber } from './jinja.ts';
import { fileIn, findValues, type OptionValue } from './options.ts';
import { isSuppliedPiece, unsafeValue, type SuppliedPiece } from './supplied.ts';

const useAnInput = "Pass it under the grain's inputs, which take any text.";

/** Checks that supplied text is only ever the value of an option that the author chose, and splits at `~`. */
export function prepareWords(words: Piece[][]): string[][] {
  const values = findValues(words.map(textOf));
  const prepared = words.flatMap((word, index) => {
    // An optional input that was left empty would otherwise name a playbook.
    if (textOf(word) === '' && !values[index]) return [];
    checkWord(word, values[index]);
    return [splitAtHome(word)];
  });
  requireValues(words.map(textOf));
  return prepared;
}

/** Ansible takes any unambiguous start of an option's name, and switches that share a dash. */
const checkMode = /^(?:--ch(?:e(?:ck?)?)?$|-[bvDkKJ]*C)/;
const informing = /^(?:--(?:list-|sy|vers|he)|-[bvDkKJ]*h)/;

/** A run that changes nothing must not count as a deploy or a teardown. A grain with no teardown may only inform. */
export function refuseDryRun(parts: string[][], mustAct: boolean): void {
  const words = parts.map((word) => word.join('~'));
  const values = findValues(words);
  const word = words.find(
    (each, index) =>
      values[index]?.start !== 0 && (checkMode.test(each) || (mustAct && informing.test(each))),
  );
  if (word === undefined) return;
  throw new Refusal('invalid', {
    code: 'dry_run_not_supported',
    message: `With "${word}" in command-arguments the playbook would change nothing, and still count as done.`,
    hint: 'Remove it. For a grain that only checks, set "check_mode: true" on its plays.',
    path: 'command-arguments',
  });
}

/** A value that is empty and has no quotes around it gives no word. */
function requireValues(words: string[]): void {
  const values = findValues(words);
  const option = words.find(
    (word, index) => !values[index] && values[index + 1]?.start !== 0 && findValues([word, 'value'])[1],
  );
  if (option === undefined) return;
  throw new Refusal('invalid', {
    code: 'invalid_arguments',
    message: `In command-arguments, "${option}" has no value.`,
    hint: `Give its input a value. To leave the option out instead, write {% if .inputs.NAME != "" %}${option} {{ .inputs.NAME }}{% endif %}.`,
    path: 'command-arguments',
  });
}

function checkWord(word: Piece[], value: OptionValue | undefined): void {
  const whole = textOf(word);
  let before = '';
  for (const piece of word) {
    if (isSuppliedPiece(piece) && piece.text !== '') {
      if (hasJinja(whole) && !isNumber(piece.text)) {
        throw refuse(piece, 'is in a word with "{{", "{%" or "{#", which Ansible would evaluate', useAnInput);
      }
      if (!piece.raw) checkPiece(piece, before, value);
    }
    before += piece.text;
  }
}

function checkPiece(piece: SuppliedPiece, before: string, value: OptionValue | undefined): void {
  if (!value || before.length < value.start) {
    throw refuse(
      piece,
      'would be read as an option or a playbook',
      'Put it after an option, as in "--tags {{ .inputs.tags }}"; it cannot start with "-". To let it choose options, add "| raw".',
    );
  }
  if (value.option === '-e' && !staysOneValue(before.slice(value.start), piece.text)) {
    throw refuse(piece, 'could set further extra variables', useAnInput);
  }
  const file = fileIn({ option: value.option, value: before.slice(value.start) + piece.text });
  if (file !== undefined && `${before.slice(-1)}${piece.text}`.includes('..')) {
    throw refuse(piece, 'could lead out of the folder that the blueprint names', 'Give a name without "..".');
  }
  if (value.option === '-i' && /(^|,)\s*-/.test(before.slice(value.start).slice(-1) + piece.text)) {
    throw refuse(piece, 'holds a host that ssh would read as an option', 'Give host names or IP addresses.');
  }
}

/** Ansible reads `-e` as `@FILE`, as YAML, or as NAME=VALUE pairs with quotes and backslash escapes. */
function staysOneValue(before: string, text: string): boolean {
  if (before.startsWith('@')) return !`${before}${text}`.slice(Math.max(1, before.length - 1)).includes('..');
  const unquoted = before.replace(/"(?:\\.|[^"\\])*"|'[^']*'/gs, '');
  const quote = /["']/.exec(unquoted)?.[0];
  if (quote) return !text.includes(quote) && !/[\\\r\n]/.test(text);
  if (/^[[{]/.test(before)) return /^[\w.-]+$/.test(text);
  return /(^|\s)[^\s=]+=\S*$/.test(unquoted) && !/[\s"'\\]/.test(text);
}

function refuse(piece: SuppliedPiece, cause: string, hint: string): Refusal {
  return unsafeValue('command-arguments', `the value of ${piece.expression} ${cause}`, hint);
}

/** Only the author's `~` is a home, and only as a path's first part: `--limit ~web.*` is a pattern. */
function splitAtHome(word: Piece[]): string[] {
  const whole = textOf(word);
  const authored = word
    .map((piece) => (isSuppliedPiece(piece) ? 'x'.repeat(piece.text.length) : piece.text))
    .join('');
  const homes = [...authored.matchAll(/(?<=^|[=@])~(?=\/|$)/g)].map(({ index }) => index);
  return [-1, ...homes].map((home, index) => whole.slice(home + 1, homes[index]));
}
