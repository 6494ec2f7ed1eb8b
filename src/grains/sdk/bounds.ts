import { lstatSync } from 'node:fs';
import { realpath } from 'node:fs/promises';
import { basename, resolve, sep } from 'node:path';
import { Refusal } from '../../problem.ts';

/**
 * The directories of the runs under way. The agent sees files that a run cannot, so a path that starts in one
 * must end there too, whatever links the run has made.
 */
const bounded = new Set<string>();

/** Takes a path with no link in it. Gives the function that ends the watch. */
export function addBounds(directory: string): () => void {
  bounded.add(directory);
  return () => bounded.delete(directory);
}

/** Whether a path in a run's directory leads out of it. `through` may name the file that was opened by it. */
export async function leadsOut(path: string, through = path): Promise<boolean> {
  const directory = [...bounded].find((each) => isWithin(each, resolve(path)));
  if (directory === undefined) return false;
  const real = await realpath(through).catch(() => undefined);
  return real !== undefined && !isWithin(directory, real);
}

/** For a folder that the agent is about to write in, or a file that must be there. */
export async function requireInBounds(path: string): Promise<void> {
  if (await leadsOut(path)) throw linkedOut(path);
}

/** For the folders that the agent made for a run, and goes on using between its commands. */
export function requireNoLinks(folders: string[]): void {
  const link = folders.find(isLink);
  if (link !== undefined) throw linkedOut(link);
}

export function isWithin(folder: string, path: string): boolean {
  return `${path}${sep}`.startsWith(`${folder}${sep}`);
}

function isLink(path: string): boolean {
  try {
    return lstatSync(path).isSymbolicLink();
  } catch {
    return false;
  }
}

function linkedOut(path: string): Refusal {
  return new Refusal('invalid', {
    code: 'workspace_link',
    message: `The run put a symbolic link in place of "${basename(path)}", which the agent will not follow.`,
    hint: 'Leave the folders that Grainyard made for the run where they are, and copy files in place of linking them.',
  });
}
