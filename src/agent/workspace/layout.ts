import { createHash } from 'node:crypto';
import { mkdirSync, realpathSync } from 'node:fs';
import { join } from 'node:path';

/** Where an agent keeps things. Each is a folder of directories named by an id. */
export function layoutOf(
  agentDirectory: string,
): Record<'runs' | 'environments' | 'cache' | 'trash', string> {
  return {
    runs: join(agentDirectory, 'runs'),
    environments: join(agentDirectory, 'environments'),
    cache: join(agentDirectory, 'cache'),
    trash: join(agentDirectory, 'trash'),
  };
}

/** These directories get removed, so an id must never lead to another one. */
export function directoryOf(folder: string, id: string): string {
  if (/^\.{0,2}$|[/\\]/.test(id)) throw new Error(`"${id}" cannot name a directory in ${folder}.`);
  return join(folder, id);
}

/** With no link in it, and short, because tools make sockets under it. */
export function workspacePathOf(agentDirectory: string, environmentId: string, grain: string): string {
  mkdirSync(agentDirectory, { recursive: true, mode: 0o700 });
  const name = createHash('sha256').update(`${environmentId}/${grain}`).digest('hex').slice(0, 18);
  return join(layoutOf(realpathSync.native(agentDirectory)).runs, name);
}

export function scratchOf(runDirectory: string): string {
  return join(runDirectory, 'scratch');
}
