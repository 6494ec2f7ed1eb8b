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

function readOption(word: string): OptionValue | undefined {
  const [short, letter] = /^-[a-zA-Z]*?([eiltucTfM])=?/.exec(word) ?? [];
  if (short && letter) return { option: `-${letter}`, start: short.length };

  const [long, written] = /^(--[a-z-]+)(?:=|$)/.exec(word) ?? [];
  // Options may be shortened, but "--become" is a switch of its own.
  if (!long || !written || written === '--become') return undefined;
  const name = longNames.includes(written) ? written : longNames.find((each) => each.startsWith(written));
  return name ? { option: shortNames.get(name) ?? name, start: long.length } : undefined;
}
