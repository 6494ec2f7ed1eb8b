import { accessSync, constants, existsSync, statSync } from 'node:fs';
import { basename, delimiter, resolve } from 'node:path';

/** Synchronous, as each run asks many times and most answers are no: a rejected promise costs far more than the call. */
export function findProgram(name: string, path: string): string | undefined {
  return path
    .split(delimiter)
    .map((folder) => resolve(folder, name))
    .find((file) => existsSync(file) && isExecutable(file));
}

function isExecutable(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return statSync(file).isFile();
  } catch {
    return false;
  }
}

interface Shebang {
  /** A path, or a name to find on PATH when the line goes through `env`. */
  program: string;
  args: string[];
}

/** The interpreter that the first line of a script names. */
export function parseShebang(text: string): Shebang | undefined {
  const words = /^#!(.*)/.exec(text)?.[1]?.trim().split(/\s+/) ?? [];
  const throughEnv = basename(words[0] ?? '') === 'env' ? words.slice(words[1] === '-S' ? 2 : 1) : [];
  // With options or assignments of its own, `env` itself has to run.
  const [program, ...args] = /^[^-=][^=]*$/.test(throughEnv[0] ?? '') ? throughEnv : words;
  return program ? { program, args } : undefined;
}
