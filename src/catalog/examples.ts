import { EXAMPLES_URL } from './address.ts';
import type { Catalog, SpaceRef } from './catalog.ts';
import { snapshotExamples } from './examples-snapshot.ts';
import { connectRepository, listRepositories, requestSync } from './repositories.ts';

const NAME = 'examples';

/** Connects the bundled examples on the first start, and keeps them current for as long as they stay connected. */
export async function connectExamples(catalog: Catalog, space: SpaceRef, firstStart: boolean): Promise<void> {
  const repositories = await listRepositories(catalog, space);
  if (firstStart && !repositories.some(({ name }) => name === NAME)) {
    await connectRepository(catalog, space, { name: NAME, url: EXAMPLES_URL });
  }
  for (const { name, status, syncedCommit } of repositories.filter(({ url }) => url === EXAMPLES_URL)) {
    // A snapshot that fails must not stop the server: the sync tries again and reports on the repository.
    const snapshot = await snapshotExamples(catalog).catch(() => undefined);
    if (status === 'error' || snapshot?.commit !== syncedCommit) await requestSync(catalog, space, name);
  }
}
