import { delimiter } from 'node:path';
import type { Command, Exit, Workspace } from './workspace.ts';

const quotedLines = 12;
const quotedCharacters = 2000;

/** Changes to the workspace's environment. Null removes a variable. */
export type EnvChanges = Command['env'];

/** The environment that a command with these changes would see. */
export function resolveEnv({ env }: Workspace, changes: EnvChanges): Record<string, string> {
  const entries = Object.entries({ ...env, ...changes });
  return Object.fromEntries(entries.flatMap(([name, value]) => (value === null ? [] : [[name, value]])));
}

/** Puts a folder first in a list such as PATH. */
export function prependPath(folder: string, list = ''): string {
  return [folder, ...list.split(delimiter).filter((other) => other !== '' && other !== folder)].join(
    delimiter,
  );
}

/** The end of a sentence about a failed command. It quotes whole lines only, because half a secret would not be masked. */
export function describeExit({ exitCode, tail }: Exit): string {
  const lines = tail.split(/\r?\n/).filter((line) => line.trim() !== '');
  const last = lines.slice(-quotedLines);
  while (last.join('\n').length > quotedCharacters) last.shift();
  const failed = `failed with exit code ${String(exitCode)}`;
  return last.length > 0 ? `${failed}:\n${last.join('\n')}` : `${failed}.`;
}
