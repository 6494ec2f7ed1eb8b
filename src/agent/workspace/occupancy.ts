import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readlinkSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { dirname, isAbsolute, join } from 'node:path';
import { directoryOf, layoutOf } from './layout.ts';

// A grain's runs take turns in one directory in `runs/`, because tools put its path in their state. Beside it, a link
// named by a run's id says which run occupies it. A directory with no link belongs to the run of that name.
// Nothing here awaits, so the runs of one process never see a step half done.

/** The ids of the runs that have a directory, by that directory's name. */
export function listOccupants(agentDirectory: string): Map<string, string> {
  const { runs } = layoutOf(agentDirectory);
  const occupants = new Map<string, string>();
  for (const entry of existsSync(runs) ? readdirSync(runs, { withFileTypes: true }) : []) {
    const target = entry.isSymbolicLink() ? targetOf(join(runs, entry.name)) : undefined;
    if (target !== undefined && !isAbsolute(target)) occupants.set(target, entry.name);
    else if (entry.isDirectory() && !occupants.has(entry.name)) occupants.set(entry.name, entry.name);
  }
  return occupants;
}

/** Makes the directory of that name, which must not exist, for a run. */
export function occupy(agentDirectory: string, runId: string, name: string): string {
  const { runs, trash } = layoutOf(agentDirectory);
  const directory = directoryOf(runs, name);
  // Made now, because a full disk must not keep the directory from being removed.
  for (const folder of [runs, trash]) mkdirSync(folder, { recursive: true, mode: 0o700 });
  removeLink(directory);
  if (existsSync(directory)) throw new Error(`${directory} belongs to another run.`);
  if (name !== runId) symlinkSync(name, directoryOf(runs, runId));
  mkdirSync(directory, { mode: 0o700 });
  return directory;
}

/** Frees the path of a run's directory at once. Gives where its files are, which the caller removes. */
export function vacate(agentDirectory: string, runId: string): string {
  const { runs, trash } = layoutOf(agentDirectory);
  const link = directoryOf(runs, runId);
  const name = targetOf(link);
  const discarded = join(trash, randomUUID());
  mkdirSync(trash, { recursive: true, mode: 0o700 });
  try {
    // By way of the link, so that this fails if another process has given the directory to a later run meanwhile.
    if (name !== undefined) renameSync(`${link}/../${name}`, discarded);
    else if (listOccupants(agentDirectory).get(runId) === runId) renameSync(link, discarded);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ENOENT') throw error;
  }
  removeLink(link);
  return discarded;
}

/** Makes a path in another agent's `runs/` lead to a directory here. Unlike a run's link, this one is absolute. */
export function linkFromElsewhere(path: string, directory: string): boolean {
  try {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    removeLink(path);
    symlinkSync(directory, path);
    return true;
  } catch {
    return false;
  }
}

export function removeLink(path: string): void {
  if (targetOf(path) !== undefined) rmSync(path, { force: true });
}

function targetOf(link: string): string | undefined {
  try {
    return readlinkSync(link);
  } catch {
    return undefined;
  }
}
