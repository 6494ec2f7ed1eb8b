import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import type { SourceFile } from '../source-file.ts';
import { findValues, longFileOptions } from './options.ts';

export type Playbook = SourceFile;

/** What stands before the file's name in an option's value. */
const beforeFile = new Map<string, RegExp>([
  ...['-i', '-M', ...longFileOptions].map((option) => [option, /^/] as const),
  ['-e', /^@/],
  ['-l', /^@/],
  ['--vault-id', /^([^@]*@)?/],
]);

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
