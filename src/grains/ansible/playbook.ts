import { existsSync } from 'node:fs';
import { readdir, rm, symlink } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import type { SourceFile } from '../sdk/source-file.ts';
import { fileIn, findValues } from './options.ts';

export type Playbook = SourceFile;

/** What tools keep in any home. */
const OWN_IN_HOME = /^\.(ssh|ansible|cache|config|local)$/;

/** Where its author runs the playbook from: the nearest folder above it with an ansible.cfg, or else the repository. */
export function projectOf({ folder, root }: Playbook): string {
  let project = folder;
  while (project.length > root.length && !existsSync(join(project, 'ansible.cfg')))
    project = dirname(project);
  return project;
}

/** Authors write paths as they would from inside the repository, and their scripts write to the run's home. */
export function findFile(name: string, playbook: Playbook, home: string): string | undefined {
  if (name === '') return undefined;
  const bases = [home, playbook.folder, projectOf(playbook), playbook.root];
  return bases.map((base) => resolve(base, name)).find((path) => existsSync(path));
}

/**
 * Gives `work` the working directory for Ansible, which is the project's folder. Once a script has left files in
 * the run's home it is that home, with links to the project's other files, so that relative paths find both.
 */
export async function inProject<Result>(
  playbook: Playbook,
  home: string,
  work: (folder: string) => Promise<Result>,
): Promise<Result> {
  const project = projectOf(playbook);
  const written = await readdir(home);
  if (written.every((name) => OWN_IN_HOME.test(name))) return work(project);
  const linked = (await readdir(project)).filter(
    (name) => !written.includes(name) && !OWN_IN_HOME.test(name),
  );
  await Promise.all(linked.map((name) => symlink(join(project, name), join(home, name))));
  try {
    return await work(home);
  } finally {
    await Promise.allSettled(linked.map((name) => rm(join(home, name))));
  }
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
