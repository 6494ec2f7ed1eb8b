import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import type { SourceFile } from '../source-file.ts';
import { fileIn, findValues } from './options.ts';

export type Playbook = SourceFile;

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
    const name = value && fileIn({ option: value.option, value: word.slice(value.start) });
    return name ? word.slice(0, -name.length) + (findFile(name, playbook, home) ?? name) : word;
  });
}
