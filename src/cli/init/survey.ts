import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { MAX_FILE_BYTES, textOf } from '../../catalog/commit-files.ts';
import { withGitDirectory } from '../../catalog/git-directory.ts';
import { kinds } from '../../grains/kinds.ts';
import type { Asset, CommitFiles } from '../../grains/sdk/discovery.ts';
import { listWorkingFiles } from '../local/working-tree.ts';
import { findInventories } from './inventories.ts';

/** These hold what a project reuses or tests, and not what it deploys. */
const NOT_DEPLOYED = /(^|\/)(\.|(roles|modules|molecule|tests?|examples?|blueprints|group_vars|host_vars)\/)/;
const PROSE = /\.(md|rst|adoc|txt)$/i;

export type FoundAsset = Asset & { kind: string };

export interface Survey {
  assets: FoundAsset[];
  /** As `-i` takes them. */
  inventories: string[];
  /** Of the vaults in the repository. One without an id is `default`. */
  vaultIds: string[];
}

/** What a working tree has to deploy, and what that needs. */
export async function surveyRepository(root: string): Promise<Survey> {
  const files = await offerWorkingFiles(root);
  const assets: FoundAsset[] = [];
  for (const [kind, definition] of kinds) {
    if (!('discover' in definition) || !definition.discover) continue;
    for await (const asset of definition.discover(files)) assets.push({ ...asset, kind });
  }

  const vaultIds = new Set<string>();
  for await (const { text } of files.read([...files.paths].filter((path) => !PROSE.test(path)))) {
    for (const [, id = 'default'] of text.matchAll(/^\s*\$ANSIBLE_VAULT;[\d.]+;\w+(?:;(\S+))?$/gm))
      vaultIds.add(id);
  }
  const taken = new Set(assets.map(({ path }) => path));
  const others = [...files.paths].filter(
    (path) => mayBeDeployed(path) && !taken.has(path) && !PROSE.test(path),
  );
  return { assets, inventories: await findInventories(others, files), vaultIds: [...vaultIds].sort() };
}

export function mayBeDeployed(path: string): boolean {
  return path === '.' || !NOT_DEPLOYED.test(`${path}/`);
}

async function offerWorkingFiles(root: string): Promise<CommitFiles> {
  const gitDir = await mkdtemp(join(tmpdir(), 'grainyard-init-'));
  const listing = await withGitDirectory(gitDir, () => listWorkingFiles(root, gitDir)).finally(() =>
    rm(gitDir, { recursive: true, force: true }),
  );
  const small = new Set(listing.filter(({ size }) => size <= MAX_FILE_BYTES).map(({ name }) => name));
  return {
    paths: new Set(listing.map(({ name }) => name).sort()),
    async *read(paths) {
      for (const path of [...paths].filter((each) => small.has(each))) {
        // A link may lead to a folder, or nowhere.
        const text = await readFile(join(root, path)).then(textOf, () => undefined);
        if (text !== undefined) yield { path, text };
      }
    },
  };
}
