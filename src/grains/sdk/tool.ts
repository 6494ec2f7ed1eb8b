import { readdir, stat } from 'node:fs/promises';
import { delimiter, isAbsolute, join } from 'node:path';

/** A program that a kind runs. */
export interface Tool {
  program: string;
  /** A file named like `PROGRAM-1.5.7` counts too. */
  versioned?: boolean;
  /** Gives text whose first dotted number is the version. */
  askVersion(file: string, ask: Ask, path: string): Promise<string>;
}

/** Runs a program for its standard output, which is empty if it fails. */
export type Ask = (file: string, args: string[], env?: Record<string, string>) => Promise<string>;

export interface Installed {
  file: string;
  /** From a name such as `terraform-1.5.7`, or else only once the program was asked. */
  version?: string;
}

/** As in a shell, the first of each name counts. */
export async function findInstalled(
  { program, versioned }: Pick<Tool, 'program' | 'versioned'>,
  path: string,
): Promise<Installed[]> {
  const pattern = new RegExp(`^${program}(?:[-_]v?(\\d+(?:\\.\\d+)+))?$`);
  const byName = new Map<string, Installed>();
  for (const folder of path.split(delimiter).filter((entry) => isAbsolute(entry))) {
    for (const name of versioned ? await readdir(folder).catch(() => []) : [program]) {
      const match = pattern.exec(name);
      if (!match || byName.has(name)) continue;
      const file = join(folder, name);
      const stats = await stat(file).catch(() => undefined);
      if (stats?.isFile() && (stats.mode & 0o111) !== 0) byName.set(name, { file, version: match[1] });
    }
  }
  return [...byName.values()];
}
