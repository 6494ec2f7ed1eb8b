import picomatch from 'picomatch';
import { normalisePath } from '../../blueprint/repository-path.ts';
import { pinKey, type Source } from '../../blueprint/source.ts';
import { createBlueprintNamer } from '../../catalog/blueprint-files.ts';
import { compareTrees, type TreeComparison } from '../../catalog/tree-index.ts';
import type { Database } from '../../db/database.ts';
import { executedKind, nestingKind } from '../../grains/kinds.ts';
import type { KeyedNode } from '../model/graph.ts';
import type { CurrentGrain } from '../store/grains.ts';
import type { StoredPin } from '../store/revisions.ts';
import type { DryRun } from './dry-render.ts';

export type Pinned = Pick<StoredPin, 'key' | 'treeId'> & { path?: string | null };

interface Comparing {
  grains: CurrentGrain[];
  /** Of the revisions that the grains were deployed from. */
  deployedPins: (Pinned & { revision: number })[];
  nodes: KeyedNode[];
  dryRuns: DryRun[];
  pins: Pinned[];
}

/** The keys of the grains that would be deployed from other files than they were. */
export async function findChangedFiles(db: Database, comparing: Comparing): Promise<string[]> {
  const { grains, deployedPins, nodes, dryRuns, pins } = comparing;
  const deployed = new Map(grains.map((grain) => [grain.key, grain]));
  const before = new Map(deployedPins.map((pin) => [`${String(pin.revision)} ${pin.key}`, pin.treeId]));
  const after = new Map(pins.map((pin) => [pin.key, pin]));
  const sources = new Map(dryRuns.map(({ node, shown }) => [node.path, shown?.sources ?? []]));
  const pathOf = (source: Source): string => after.get(pinKey(source))?.path ?? source.path;
  const nested = new Set(
    nodes.flatMap(({ path, nodeDefinition: { definition } }) =>
      (sources.get(path) ?? []).flatMap(
        (source) => nestingKind(definition.kind)?.candidates(pathOf(source), definition.name) ?? [],
      ),
    ),
  );

  async function hasChanged(node: KeyedNode, { revision, pinKeys }: CurrentGrain): Promise<boolean> {
    for (const key of new Set(pinKeys)) {
      const [from, to] = [before.get(`${String(revision)} ${key}`), after.get(key)?.treeId];
      // A source that is built from an output is pinned only when its step starts.
      if (!from || !to) return true;
      if (from === to) continue;
      const comparison = await compareTrees(db, from, to);
      const own = (sources.get(node.path) ?? []).filter((source) => pinKey(source) === key).map(pathOf);
      if (comparison.changed.some(createFileFilter(node, own, comparison, nested))) return true;
    }
    return false;
  }

  const changed: string[] = [];
  for (const node of nodes) {
    const grain = deployed.get(node.key);
    if (grain?.scope && node.nodeDefinition.type === 'grain' && (await hasChanged(node, grain)))
      changed.push(node.key);
  }
  return changed;
}

/** Says whether a file counts for a grain. `own` are the files and folders that its sources name. */
function createFileFilter(
  { nodeDefinition: { definition } }: KeyedNode,
  own: string[],
  { paths, isLinked }: TreeComparison,
  nested: ReadonlySet<string>,
): (file: string) => boolean {
  const within = (folders: string[], file: string): boolean =>
    folders.some((folder) => folder === '.' || `${file}/`.startsWith(`${folder}/`));
  const watch = definition.shared.watch?.map(normalisePath);
  const patterns = watch?.map((glob) =>
    picomatch([glob, `${glob}/**`], { dot: true, noextglob: true, nonegate: true }),
  );
  // A pattern that matches no file may be a typo, which must not keep the grain from being updated.
  if (patterns?.some((matches) => !paths.some((path) => matches(path)))) return () => true;
  if (watch && patterns) {
    const unnarrowed = own.filter((path) => !watch.some((glob) => within([path], glob) && glob !== path));
    return (file) => patterns.some((matches) => matches(file)) || within(unnarrowed, file);
  }
  if (own.length === 0 || own.some(isLinked)) return () => true;
  if (executedKind(definition.kind).readsOnlyItsSources) return (file) => within(own, file);
  const blueprintNameOf = createBlueprintNamer(paths);
  const isBlueprint = (file: string): boolean => blueprintNameOf(file) !== undefined || nested.has(file);
  // A playbook among the blueprints has its task files there too.
  return own.some(isBlueprint) ? () => true : (file) => !isBlueprint(file);
}
