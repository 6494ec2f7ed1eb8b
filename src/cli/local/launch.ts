import { type Schemas, unwrap } from '../../client/index.ts';
import { stringifyJson } from '../../json-text.ts';
import type { Session } from '../session/session.ts';
import { takeSnapshot } from './snapshot.ts';
import { findMissingStores, listStores, setStores, type Store } from './stores.ts';
import { setSupplies, type Supplies } from './supplies.ts';

const HOME = 'working-tree';

interface LocalLaunch {
  root: string;
  blueprint: { file: string; content: Buffer };
  supplies: Supplies;
  body: Schemas['LaunchInput'];
}

/** Gives the environment's id. A store that is not among the supplies is the working tree. */
export async function launchLocally(
  installation: Session & { directory: string },
  { root, blueprint, supplies, body }: LocalLaunch,
): Promise<string> {
  const { client, space, directory } = installation;
  const tree = await takeSnapshot(directory, root, blueprint);
  // The names that it had last time save a refused launch.
  const earlier = (await listStores(installation)).filter(({ repository_url: url }) => url === tree.url);
  const stores = new Map<string, Store>(earlier.map(({ name }) => [name, tree]));
  for (const [name, place] of supplies.stores) {
    if ('url' in place) stores.set(name, place);
    else stores.set(name, place.folder === root ? tree : await takeSnapshot(directory, place.folder));
  }
  stores.set(HOME, tree);
  await setSupplies(installation, supplies);

  for (;;) {
    await setStores(installation, stores);
    try {
      const launch = { ...body, blueprint_name: tree.blueprintName, repository_name: HOME };
      const params = { path: { space } };
      return (
        await unwrap(
          client.POST('/api/spaces/{space}/environments', {
            params,
            body: launch,
            bodySerializer: stringifyJson,
          }),
        )
      ).id;
    } catch (error) {
      const missing = findMissingStores(error).filter((name) => !stores.has(name));
      if (missing.length === 0) throw error;
      for (const name of missing) stores.set(name, tree);
    }
  }
}
