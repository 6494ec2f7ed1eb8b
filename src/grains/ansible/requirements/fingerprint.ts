import { createHash, type Hash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { readdir, realpath, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { isWithin } from '../../bounds.ts';

/** A digest of what is at a path, the same in whichever run's checkout it lies. Undefined when nothing is there. */
export async function fingerprint(path: string, checkout: string): Promise<string | undefined> {
  const stats = await stat(path).catch(() => undefined);
  if (!stats) return undefined;
  const hash = createHash('sha256');
  // A folder of the agent's, such as its wheels, may be too large to read for every run.
  await addEntry(hash, path, stats.isFile() || isWithin(checkout, path), []);
  return hash.digest('hex');
}

async function addEntry(hash: Hash, path: string, byContent: boolean, ancestors: string[]): Promise<void> {
  const stats = await stat(path).catch(() => undefined);
  if (stats?.isFile()) {
    hash.update(JSON.stringify([stats.size, stats.mode & 0o100, byContent || stats.mtimeMs]));
    if (byContent) for await (const chunk of createReadStream(path)) hash.update(chunk as Buffer);
  } else if (stats?.isDirectory()) {
    const folder = await realpath(path);
    if (ancestors.includes(folder)) return;
    for (const name of (await readdir(folder)).sort()) {
      hash.update(`${name}\0`);
      await addEntry(hash, join(folder, name), byContent, [...ancestors, folder]);
    }
    hash.update('/');
  }
}
