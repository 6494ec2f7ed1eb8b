import { chmod, lstat, readdir, rm, rmdir, unlink } from 'node:fs/promises';
import { join } from 'node:path';
import { directoryOf, layoutOf } from './layout.ts';
import { listOccupants, vacate } from './occupancy.ts';

interface Kept {
  runs: string[];
  environments: string[];
}

/** The ids of the runs and environments that have a directory on this agent. */
export async function listKept(agentDirectory: string): Promise<Kept> {
  const { environments } = layoutOf(agentDirectory);
  return { runs: [...listOccupants(agentDirectory).values()], environments: await namesIn(environments) };
}

/** A directory that cannot be removed is reported once the others are gone. */
export async function removeKept(agentDirectory: string, kept: Kept): Promise<void> {
  const { environments } = layoutOf(agentDirectory);
  const directories = [
    ...kept.runs.map((id) => vacate(agentDirectory, id)),
    ...kept.environments.map((id) => directoryOf(environments, id)),
  ];
  const removals = directories.map(removeTree);
  await Promise.allSettled(removals);
  await Promise.all(removals);
}

/** Finishes the removals that a crash cut short. */
export async function emptyTrash(agentDirectory: string): Promise<void> {
  const { trash } = layoutOf(agentDirectory);
  for (const name of await namesIn(trash)) await removeTree(join(trash, name));
}

/** Removes the files in a folder whose names end so, if they were last changed before that time. */
export async function removeOldFiles(folder: string, ending: string, before: number): Promise<void> {
  for (const name of (await namesIn(folder)).filter((name) => name.endsWith(ending))) {
    const changedAt = (await lstat(join(folder, name)).catch(() => undefined))?.mtimeMs ?? Infinity;
    if (changedAt < before) await rm(join(folder, name), { force: true });
  }
}

export async function namesIn(folder: string): Promise<string[]> {
  try {
    return await readdir(folder);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return [];
    throw error;
  }
}

export async function removeTree(directory: string): Promise<void> {
  const stats = await lstat(directory).catch(() => undefined);
  if (!stats?.isDirectory()) return rm(directory, { force: true });
  try {
    await removeFolder(directory);
  } catch {
    await unlock(directory);
    await rm(directory, { recursive: true, force: true, maxRetries: 3 });
  }
}

/** Makes half the calls that `rm` does, which are a tenth of what a short run costs the agent. */
async function removeFolder(folder: string): Promise<void> {
  const entries = await readdir(folder, { withFileTypes: true });
  await Promise.all(
    entries.map((entry) => (entry.isDirectory() ? removeFolder : unlink)(join(folder, entry.name))),
  );
  await rmdir(folder);
}

/** Tools such as Go leave folders that their owner may not write to, and so cannot empty. */
async function unlock(directory: string): Promise<void> {
  // The failed removal may still be deleting other branches; whatever stays wrong, the next one reports.
  const entries = await chmod(directory, 0o700)
    .then(() => readdir(directory, { withFileTypes: true }))
    .catch(() => []);
  for (const entry of entries) {
    if (entry.isDirectory()) await unlock(join(directory, entry.name));
  }
}
