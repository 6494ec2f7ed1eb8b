import { join } from 'node:path';

/** Where an agent keeps things. Each is a folder of directories named by an id. */
export function layoutOf(agentDirectory: string): Record<'runs' | 'environments' | 'cache', string> {
  return {
    runs: join(agentDirectory, 'runs'),
    environments: join(agentDirectory, 'environments'),
    cache: join(agentDirectory, 'cache'),
  };
}

/** These directories get removed, so an id must never lead to another one. */
export function directoryOf(folder: string, id: string): string {
  if (/^\.{0,2}$|[/\\]/.test(id)) throw new Error(`"${id}" cannot name a directory in ${folder}.`);
  return join(folder, id);
}

export function scratchOf(runDirectory: string): string {
  return join(runDirectory, 'scratch');
}
