import { basename } from 'node:path';

export interface Shebang {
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
