import { existsSync } from 'node:fs';
import { realpath } from 'node:fs/promises';
import { dirname, join, resolve, sep } from 'node:path';
import { Refusal } from '../../problem.ts';
import { sizeOf } from './files.ts';
import { findValues, longFileOptions } from './options.ts';

export interface Playbook {
  file: string;
  folder: string;
  /** Of the checkout. */
  root: string;
}

/** What stands before the file's name in an option's value. */
const beforeFile = new Map<string, RegExp>([
  ...['-i', '-M', ...longFileOptions].map((option) => [option, /^/] as const),
  ['-e', /^@/],
  ['-l', /^@/],
  ['--vault-id', /^([^@]*@)?/],
]);

export async function findPlaybook(checkout: string, path: string): Promise<Playbook> {
  const root = await realpath(checkout);
  const file = join(root, path);
  if ((await sizeOf(file)) === undefined) {
    throw new Refusal('invalid', {
      code: 'playbook_not_found',
      message: existsSync(file)
        ? `"${path}" is a folder, not a playbook.`
        : `The repository has no file "${path}".`,
      hint: "source.path names the playbook's file, from the root of the repository. Check that it is committed.",
      path,
    });
  }
  const folder = dirname(file);
  const targets = await Promise.all([realpath(file), realpath(folder)]);
  if (!targets.every((target) => `${target}${sep}`.startsWith(`${root}${sep}`))) {
    throw new Refusal('invalid', {
      code: 'playbook_not_found',
      message: `"${path}" leads out of the repository through a symbolic link.`,
      hint: 'Commit the playbook itself.',
      path,
    });
  }
  return { file, folder, root };
}

/** The working directory is the run's home, yet authors write paths as they would from inside the repository. */
export function findFile(name: string, { folder, root }: Playbook, home: string): string | undefined {
  if (name === '') return undefined;
  return [home, folder, root].map((base) => resolve(base, name)).find((path) => existsSync(path));
}

/** `command-arguments`, with `~` expanded and the files that they name found. */
export function locateArguments(parts: string[][], playbook: Playbook, home: string): string[] {
  const words = parts.map((word) => word.join(home));
  const values = findValues(words);
  return words.map((word, index) => {
    const value = values[index];
    const lead = value && beforeFile.get(value.option)?.exec(word.slice(value.start))?.[0];
    if (!value || lead === undefined) return word;
    const start = value.start + lead.length;
    const name = word.slice(start);
    return word.slice(0, start) + (findFile(name, playbook, home) ?? name);
  });
}
