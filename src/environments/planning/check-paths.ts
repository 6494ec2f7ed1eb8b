import { originKey } from '../../blueprint/source.ts';
import { didYouMean } from '../../blueprint/suggest.ts';
import type { PinnedOrigin } from '../../catalog/pins.ts';
import { indexTree } from '../../catalog/tree-index.ts';
import type { Queries } from '../../db/database.ts';
import type { Problem } from '../../problem.ts';
import type { ResolvedValues } from '../model/values.ts';
import { type DryRun, inGrain, refuseIfAny } from './dry-render.ts';

/** Refuses a path that its commit lacks. Found at teardown, a mistyped one could no longer be fixed by a commit. */
export async function checkPaths(
  queries: Queries,
  dryRuns: DryRun[],
  pins: PinnedOrigin[],
  known: ResolvedValues,
): Promise<void> {
  const byKey = new Map(pins.map((pin) => [pin.key, pin]));
  const problems: Problem[] = [];
  for (const { node, sources } of dryRuns) {
    // Deploy and destroy often share a source.
    for (const source of new Map(sources.map((each) => [`${originKey(each)} ${each.path}`, each])).values()) {
      const pin = byKey.get(originKey(source));
      if (!pin) continue;
      const path = pin.path ?? source.path;
      const tree = await indexTree(queries, pin.treeId);
      if (tree.mayHold(path)) continue;
      problems.push(
        inGrain(node, {
          code: 'source_not_found',
          message: `The repository "${pin.store}" has no "${path}" at commit ${pin.commit.slice(0, 12)}.`,
          hint:
            didYouMean(path, tree.paths) ??
            'Paths start at the root of the repository. Commit the file, then sync the repository.',
        }),
      );
    }
  }
  refuseIfAny(problems, known);
}
