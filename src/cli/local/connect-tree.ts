import path from 'node:path';
import { GitFailure } from '../../catalog/git.ts';
import { withLock } from '../../file-lock.ts';
import { Refusal } from '../../problem.ts';
import type { Installation } from '../session/session.ts';
import type { Origin } from './records.ts';
import { takeSnapshot } from './snapshot.ts';
import { findMissingStores, listStores, setStores, type Store } from './stores.ts';
import { readFolder } from './supplies.ts';

/** The repository that has the blueprint. */
export const HOME = 'working-tree';

/**
 * Makes the files as they are now the space's repositories, and sends a request that reads them. A store that was not
 * given is the working tree. `content` is the blueprint's.
 */
export function withWorkingTree<T>(
  installation: Omit<Installation, 'close'>,
  { root, file, stores: given }: Origin,
  content: Buffer,
  send: (blueprintName?: string) => Promise<T>,
): Promise<T> {
  // Two commands may update one environment at once.
  const lock = path.join(installation.directory, `${installation.space}.lock`);
  const locking = { env: { PATH: process.env.PATH ?? '' }, signal: new AbortController().signal };
  return withLock(lock, locking, async () => {
    const tree = await takeSnapshot(installation, root, { file, content }).catch(explainGit);
    // The names that it had last time save a refused request.
    const earlier = (await listStores(installation)).filter(({ repository_url: url }) => url === tree.url);
    const stores = new Map<string, Store>(earlier.map(({ name }) => [name, tree]));
    for (const [name, place] of given) {
      if ('url' in place) stores.set(name, place);
      else if (place.folder === root) stores.set(name, tree);
      else
        stores.set(
          name,
          await takeSnapshot(installation, await readFolder('--store', place.folder)).catch(explainGit),
        );
    }
    stores.set(HOME, tree);

    for (;;) {
      await setStores(installation, stores);
      try {
        return await send(tree.blueprintName);
      } catch (error) {
        const missing = findMissingStores(error).filter((name) => !stores.has(name));
        if (missing.length === 0) throw error;
        for (const name of missing) stores.set(name, tree);
      }
    }
  });
}

export function explainGit(error: unknown): never {
  if (!(error instanceof GitFailure)) throw error;
  const isMissing = error.kind === 'missing';
  throw new Refusal('invalid', {
    code: 'working_tree_unreadable',
    message: `Cannot read the working tree: ${isMissing ? 'git is not installed' : error.message}.`,
    hint: isMissing ? '"grainyard doctor" says how to get it.' : 'List what no grain needs in .gitignore.',
  });
}
