import { Refusal } from '../problem.ts';
import { EXAMPLES_URL } from './address.ts';
import type { Catalog, SpaceRef } from './catalog.ts';
import { snapshotExamples } from './examples-snapshot.ts';
import { connectRepository, listRepositories, requestSync } from './repositories.ts';

const NAME = 'examples';

/** Connects the bundled examples on the first start, and keeps them current for as long as they stay connected. */
export async function connectExamples(catalog: Catalog, space: SpaceRef, firstStart: boolean): Promise<void> {
  const repositories = await listRepositories(catalog, space);
  if (firstStart) {
    await connectRepository(catalog, space, { name: NAME, url: EXAMPLES_URL }).catch((error: unknown) => {
      // Another server has come first, or an earlier start was cut short.
      if (!(error instanceof Refusal && error.problems[0]?.code === 'repository_exists')) throw error;
    });
  }
  for (const { name, status, syncedCommit } of repositories.filter(({ url }) => url === EXAMPLES_URL)) {
    // A snapshot that fails must not stop the server: the sync tries again and reports on the repository.
    const snapshot = await snapshotExamples(catalog).catch(() => undefined);
    if (status === 'error' || snapshot?.commit !== syncedCommit) await requestSync(catalog, space, name);
  }
}
