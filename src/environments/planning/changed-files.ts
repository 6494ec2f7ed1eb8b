import { createHash } from 'node:crypto';
import picomatch from 'picomatch';
import { normalisePath } from '../../blueprint/repository-path.ts';
import { pinKey, type Source } from '../../blueprint/source.ts';
import { createBlueprintNamer } from '../../catalog/blueprint-files.ts';
import type { FilePath } from '../../catalog/environment-files.ts';
import { compareTrees, describeTree, type TreeComparison } from '../../catalog/tree-index.ts';
import type { Database } from '../../db/database.ts';
import { executedKind, nestingKind } from '../../grains/kinds.ts';
import { stringifyStored } from '../../json-text.ts';
import type { GraphNode, KeyedNode } from '../model/graph.ts';
import type { CurrentGrain } from '../store/grains.ts';
import type { StoredPin } from '../store/revisions.ts';
import type { DryRun } from './dry-render.ts';

export type Pinned = Pick<StoredPin, 'key' | 'store' | 'treeId'> & { path?: string | null };

/** A revision's graph, rendered, with its sources pinned. */
interface Rendered {
  nodes: GraphNode[];
  dryRuns: DryRun[];
  pins: Pinned[];
  environmentFiles: FilePath[];
}

interface Comparing extends Rendered {
  grains: CurrentGrain[];
  /** Of the revisions that the grains were deployed from. */
  deployedPins: (Pinned & { revision: number })[];
  nodes: KeyedNode[];
}

/** The keys of the grains that would be deployed from other files than they were. */
export async function findChangedFiles(db: Database, comparing: Comparing): Promise<string[]> {
  const { grains, deployedPins, nodes, pins } = comparing;
  const deployed = new Map(grains.map((grain) => [grain.key, grain]));
  const before = new Map(deployedPins.map((pin) => [`${String(pin.revision)} ${pin.key}`, pin.treeId]));
  const after = new Map(pins.map((pin) => [pin.key, pin]));
  const filterFor = prepareFilters(comparing);

  async function hasChanged(node: KeyedNode, { revision, pinKeys }: CurrentGrain): Promise<boolean> {
    for (const key of new Set(pinKeys)) {
      const [from, to] = [before.get(`${String(revision)} ${key}`), after.get(key)?.treeId];
      // A source that is built from an output is pinned only when its step starts.
      if (!from || !to) return true;
      if (from === to) continue;
      const comparison = await compareTrees(db, from, to);
      if (comparison.changed.some(filterFor(node, key, comparison))) return true;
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

/** A digest of the grains and of the files that count for them. Commits that change only other files leave it as it is. */
export async function fingerprintSources(db: Database, rendered: Rendered): Promise<string> {
  const trees = new Map(rendered.pins.map(({ key, treeId }) => [key, treeId]));
  const filterFor = prepareFilters(rendered);
  const hash = createHash('sha256');
  for (const { node, shown } of rendered.dryRuns) {
    hash.update(stringifyStored([node.path, node.nodeDefinition]));
    if (node.nodeDefinition.type !== 'grain') continue;
    for (const key of new Set(shown?.sources.map(pinKey))) {
      const treeId = trees.get(key);
      if (!treeId) continue;
      const tree = await describeTree(db, treeId);
      for (const path of tree.paths.filter(filterFor(node, key, tree)))
        hash.update(JSON.stringify([path, tree.digests.get(path)]));
    }
  }
  return hash.digest('base64');
}

type Layout = Pick<TreeComparison, 'paths' | 'isLinked'>;

/** Gives the filter for the files that a grain takes from the pin of a key. */
function prepareFilters({
  nodes,
  dryRuns,
  pins,
  environmentFiles,
}: Rendered): (node: GraphNode, key: string, tree: Layout) => (file: string) => boolean {
  const byKey = new Map(pins.map((pin) => [pin.key, pin]));
  const sources = new Map(dryRuns.map(({ node, shown }) => [node.path, shown?.sources ?? []]));
  const pathOf = (source: Source): string => byKey.get(pinKey(source))?.path ?? source.path;
  const nested = nodes.flatMap(({ path, nodeDefinition: { definition } }) =>
    (sources.get(path) ?? []).flatMap(
      (source) => nestingKind(definition.kind)?.candidates(pathOf(source), definition.name) ?? [],
    ),
  );
  return (node, key, tree) => {
    const own = (sources.get(node.path) ?? []).filter((source) => pinKey(source) === key).map(pathOf);
    const files = environmentFiles.filter(({ repositoryName }) => repositoryName === byKey.get(key)?.store);
    return createFileFilter(node, own, tree, new Set([...nested, ...files.map(({ path }) => path)]));
  };
}

/** Says whether a file counts for a grain. `own` are the files and folders that its sources name. */
function createFileFilter(
  { nodeDefinition: { definition } }: GraphNode,
  own: string[],
  { paths, isLinked }: Layout,
  furtherBlueprints: ReadonlySet<string>,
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
  const isBlueprint = (file: string): boolean =>
    blueprintNameOf(file) !== undefined || furtherBlueprints.has(file);
  // A playbook among the blueprints has its task files there too.
  return own.some(isBlueprint) ? () => true : (file) => !isBlueprint(file);
}
