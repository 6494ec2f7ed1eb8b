import { createHash } from 'node:crypto';
import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import { isDirectUrl } from '../blueprint/direct-url.ts';
import { checkPath, normalisePath } from '../blueprint/repository-path.ts';
import { isTemplate } from '../blueprint/template/compile.ts';
import type { Repository } from '../db/generated/client.ts';
import { kinds } from '../grains/kinds.ts';
import type { CommitFiles } from '../grains/sdk/discovery.ts';
import type { Problem } from '../problem.ts';
import { writeBlueprint } from './asset-blueprint.ts';
import { nameAssets } from './asset-names.ts';
import { type BlueprintFile, createBlueprintNamer, listFiles } from './blueprint-files.ts';
import type { Catalog } from './catalog.ts';
import { offerFiles } from './commit-files.ts';
import type { Mirror } from './mirror.ts';

/** Of all the blueprints generated for one commit, which are in memory together. */
const MAX_MEBIBYTES = 32;

type Unnamed = Omit<BlueprintFile, 'name'>;

/** A blueprint for each asset that any kind finds in the commit. */
export async function generateBlueprints(
  catalog: Catalog,
  repository: Repository,
  mirror: Mirror,
  commit: string,
): Promise<BlueprintFile[]> {
  const listing = await listFiles(mirror, commit);
  const blueprintNameOf = createBlueprintNamer(listing.map(({ path }) => path));
  const others = listing.filter(({ path }) => blueprintNameOf(path) === undefined);
  const generated = await writeAll(offerFiles(mirror, others));
  const earlier = await catalog.db.prisma.blueprint.findMany({
    where: { repositoryId: repository.id, assetKind: { not: null } },
    select: { path: true, name: true },
  });
  const written = listing.flatMap(({ path }) => blueprintNameOf(path) ?? []);
  return nameAssets(generated, written, new Map(earlier.map(({ path, name }) => [path, name])));
}

async function writeAll(files: CommitFiles): Promise<Unnamed[]> {
  const byPath = new Map<string, Unnamed>();
  let bytes = 0;
  for (const [assetKind, kind] of kinds) {
    if (!('discover' in kind) || !kind.discover) continue;
    for await (const asset of kind.discover(files)) {
      const { path } = asset;
      if (byPath.has(path) || !canBeSource(path)) continue;
      const unread = bytes > MAX_MEBIBYTES * 2 ** 20 ? tooMuch(path) : undefined;
      const content = Buffer.from(unread ? '' : writeBlueprint(assetKind, asset));
      bytes += content.length;
      const blobId = createHash('sha256').update(content).digest('hex');
      byPath.set(path, { path, assetKind, blobId, content, unread });
      await yieldToEventLoop();
    }
  }
  return [...byPath.values()];
}

/** Whether the path means itself when it stands in a blueprint. */
function canBeSource(path: string): boolean {
  return (
    normalisePath(path) === path &&
    !isTemplate(path) &&
    !isDirectUrl(path) &&
    checkPath(path, path) === undefined
  );
}

function tooMuch(path: string): Problem {
  return {
    code: 'too_many_assets',
    message: `No blueprint was generated for ${path}: those of this repository already take ${String(MAX_MEBIBYTES)} MiB.`,
    hint: 'Write a blueprint for it under blueprints/, or split the repository.',
    path,
  };
}
