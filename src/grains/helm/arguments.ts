import { type Piece, textOf } from '../../blueprint/rendered.ts';
import { Refusal } from '../../problem.ts';

/** Options that would deploy somewhere else or not at all, with what to do instead. */
const REFUSED: [RegExp, string][] = [
  [/^(--namespace$|-i*n)/, 'Give the grain a "target-namespace".'],
  [/^--kube/, 'List a credential of type kubernetes under "authentication".'],
  [/^(--generate-name$|--name-template$|--replace$|-i*g)/, 'Give the grain a "release".'],
  [
    /^(--dry-run$|--help$|-i*h|--$)/,
    'Helm would install nothing. To see what an update changes, preview it.',
  ],
  [/^--password$/, 'Put HELM_REPO_USERNAME and HELM_REPO_PASSWORD in a generic credential.'],
];

const TAKES_SUPPLIED = /^--(timeout|version|description|history-max)$/;
const SETS = /^--set(-string|-literal)?$/;
const SWITCHES =
  /^--(wait|wait-for-jobs|atomic|rollback-on-failure|debug|no-hooks|create-namespace|cleanup-on-fail)=$/;

/** `helm install` lacks these options of `helm upgrade`. */
const ONLY_FOR_UPGRADE =
  /^(-i|--(install|cleanup-on-fail|reset-values|reuse-values|reset-then-reuse-values|history-max))$/;
/** Those whose value may be the next word, of the options that are ever picked out or left out. */
const TAKES_VALUE = /^--(history-max|server-side|timeout|version)$/;

/** Checks that supplied text is only ever the value of a harmless option that the author chose. */
export function prepareArguments(words: Piece[][]): string[] {
  const args = words.map((word, index) => {
    let text = '';
    for (const piece of word) {
      const isValue = piece.origin === 'supplied' && !piece.raw;
      text += isValue ? placeValue(piece, text, textOf(words[index - 1] ?? [])) : piece.text;
    }
    return text;
  });
  for (const option of args.map(optionOf)) {
    const hint = REFUSED.find(([pattern]) => pattern.test(option))?.[1];
    if (hint !== undefined)
      throw invalidArguments(`A grain cannot have "${option}" in command-arguments.`, hint);
  }
  const bare = args.find((word, index) => TAKES_VALUE.test(word) && (args[index + 1] ?? '-').startsWith('-'));
  if (bare === undefined) return joinValues(args);
  throw invalidArguments(`In command-arguments, "${bare}" has no value.`, 'Give its input a value.');
}

export function hasOption(args: string[], pattern: RegExp): boolean {
  return args.some((word) => pattern.test(optionOf(word)));
}

export function forInstall(args: string[]): string[] {
  return args.filter((word) => !ONLY_FOR_UPGRADE.test(optionOf(word)) && word !== '--server-side=auto');
}

export function forUninstall(args: string[]): string[] {
  return args.filter((word) => /^--(timeout|no-hooks|debug)$/.test(optionOf(word)));
}

function optionOf(word: string): string {
  return word.replace(/=.*/s, '');
}

function joinValues(args: string[]): string[] {
  return args.flatMap((word, index) => {
    if (TAKES_VALUE.test(args[index - 1] ?? '')) return [];
    return TAKES_VALUE.test(word) ? `${word}=${args[index + 1] ?? ''}` : word;
  });
}

function placeValue(piece: Piece & { origin: 'supplied' }, before: string, previous: string): string {
  const [, option = previous, start = before] = /^(--[\w-]+)=(.*)$/s.exec(before) ?? [];
  const isOwnWord = start === before && `${before}${piece.text}`.startsWith('-');
  if (!isOwnWord && (TAKES_SUPPLIED.test(option) || SWITCHES.test(before))) return piece.text;
  if (!isOwnWord && SETS.test(option) && /=[^,]*$/.test(start) && !start.endsWith('\\'))
    return option === '--set-literal' ? piece.text : piece.text.replace(/[\\,{}]/g, '\\$&');
  throw new Refusal('invalid', {
    code: 'unsafe_value',
    message: `In command-arguments, the value of ${piece.expression} could choose an option, a file or a server.`,
    hint: 'A value may follow --timeout, --version or "--set NAME=". To let it choose options, add "| raw".',
    path: 'command-arguments',
  });
}

function invalidArguments(message: string, hint: string): Refusal {
  return new Refusal('invalid', { code: 'invalid_arguments', message, hint, path: 'command-arguments' });
}
