/** Every `ansible-playbook` option that takes a value, by the short name where it has one. */
const shortNames = new Map([
  ['--extra-vars', '-e'],
  ['--inventory', '-i'],
  ['--inventory-file', '-i'],
  ['--limit', '-l'],
  ['--tags', '-t'],
  ['--user', '-u'],
  ['--connection', '-c'],
  ['--timeout', '-T'],
  ['--forks', '-f'],
  ['--module-path', '-M'],
]);

export const longFileOptions = [
  '--private-key',
  '--key-file',
  '--vault-password-file',
  '--vault-pass-file',
  '--become-password-file',
  '--become-pass-file',
  '--connection-password-file',
  '--conn-pass-file',
];

export const loginOptions = [
  '-u',
  '-c',
  '--private-key',
  '--key-file',
  '--connection-password-file',
  '--conn-pass-file',
  '--ssh-common-args',
  '--ssh-extra-args',
  '--scp-extra-args',
  '--sftp-extra-args',
];

/** What stands before the file's name in an option's value. */
const beforeFile = new Map<string, RegExp>([
  ...['-i', '-M', ...longFileOptions].map((option) => [option, /^/] as const),
  ['-e', /^@/],
  ['-l', /^@/],
  ['--vault-id', /^([^@]*@)?/],
]);

const longNames = [
  ...shortNames.keys(),
  ...longFileOptions,
  '--vault-id',
  '--skip-tags',
  '--start-at-task',
  '--become-method',
  '--become-user',
  '--ssh-common-args',
  '--ssh-extra-args',
  '--scp-extra-args',
  '--sftp-extra-args',
];

/** The part of a word, from `start` on, that is an option's value. */
export interface OptionValue {
  option: string;
  start: number;
}

/** For each word, the value that it holds: `-eVALUE`, `--extra-vars=VALUE`, or all of the word after `-e`. */
export function findValues(words: string[]): (OptionValue | undefined)[] {
  let awaited: string | undefined;
  return words.map((word) => {
    const option = awaited;
    awaited = undefined;
    if (option && !word.startsWith('-')) return { option, start: 0 };

    const found = readOption(word);
    if (found?.start !== word.length || word.endsWith('=')) return found;
    awaited = found.option;
    return undefined;
  });
}

export interface Option {
  option: string;
  value: string;
}

/** The options that have a value, in order. */
export function listOptions(words: string[]): Option[] {
  return findValues(words).flatMap((found, index) =>
    found ? [{ option: found.option, value: words[index]?.slice(found.start) ?? '' }] : [],
  );
}

/** The end of an option's value, where that names a file. */
export function fileIn({ option, value }: Option): string | undefined {
  const lead = beforeFile.get(option)?.exec(value)?.[0];
  return lead === undefined ? undefined : value.slice(lead.length);
}

function readOption(word: string): OptionValue | undefined {
  const [short, letter] = /^-[a-zA-Z]*?([eiltucTfM])=?/.exec(word) ?? [];
  if (short && letter) return { option: `-${letter}`, start: short.length };

  const [long, written] = /^(--[a-z-]+)(?:=|$)/.exec(word) ?? [];
  // Options may be shortened, but "--become" is a switch of its own.
  if (!long || !written || written === '--become') return undefined;
  const name = longNames.includes(written) ? written : longNames.find((each) => each.startsWith(written));
  return name ? { option: shortNames.get(name) ?? name, start: long.length } : undefined;
}
