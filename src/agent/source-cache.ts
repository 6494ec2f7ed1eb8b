import { randomUUID } from 'node:crypto';
import { mkdir, rename, utimes, writeFile } from 'node:fs/promises';
import { join } from 'node:path';

/** The path of a tree's archive, fetched on first use. Its modification time says when it was last used. */
export async function cachedTree(
  directory: string,
  treeId: string,
  fetch: () => Promise<Uint8Array>,
): Promise<string> {
  const path = join(directory, `${treeId}.tar.gz`);
  try {
    await utimes(path, new Date(), new Date());
  } catch {
    // Renaming a flushed file means that no other run, and no restart, sees half an archive.
    const partial = `${path}.${randomUUID()}`;
    await mkdir(directory, { recursive: true, mode: 0o700 });
    await writeFile(partial, await fetch(), { flush: true });
    await rename(partial, path);
  }
  return path;
}
