import { Refusal } from '../../problem.ts';
import { enclosingEntry, type GraphNode, type KeyedNode, nameIn, shownPath } from '../model/graph.ts';
import { inGrain } from './dry-render.ts';

/** One of the environment's rows, whether or not its grain still exists. */
export interface KnownGrain {
  key: string;
  path: string;
  kind: string;
  /** The current revision lists it, or it is still to be destroyed. */
  exists: boolean;
  /** Those that it has in any revision. */
  paths: string[];
  /** Of its current definition. */
  movedFrom?: string;
}

/** The paths by which a node finds a grain, in order of preference. */
const BY_NAME: ((grain: KnownGrain) => string[])[] = [
  ({ exists, path }) => (exists ? [path] : []),
  ({ exists, paths }) => (exists ? paths : []),
  ({ path }) => [path],
];

/**
 * Says which of the environment's grains each node is. That is the grain that it was in its own revision, else the one
 * that its `moved-from` names, else one of its kind that has or had its path. Any other node gets a new key. Pure.
 */
export function matchGrains(nodes: (GraphNode & { key?: string })[], known: KnownGrain[]): KeyedNode[] {
  const free = new Map(known.map((grain) => [grain.key, grain]));
  const matches = new Map<GraphNode, string>();
  const existing = (path: string): KnownGrain[] =>
    [...free.values()].filter((grain) => grain.exists && grain.path === path);
  const take = (node: GraphNode, grain: KnownGrain | undefined): boolean => {
    if (grain?.kind !== node.nodeDefinition.definition.kind) return false;
    matches.set(node, grain.key);
    return free.delete(grain.key);
  };
  const unmatched = (): typeof nodes => nodes.filter((node) => !matches.has(node));

  for (const node of nodes) if (free.get(node.key ?? '')?.exists) take(node, free.get(node.key ?? ''));

  const origins = findOrigins(nodes);
  // A move is over once its new name is in use. In a chain of renames, one move frees the name for the next.
  const move = (node: GraphNode): boolean =>
    existing(node.path).length === 0 &&
    (origins.get(node) ?? []).some((path) => existing(path).some((grain) => take(node, grain)));
  while (unmatched().filter((node) => origins.has(node) && move(node)).length > 0);

  // Reverting a commit also takes its `moved-from` away, so a grain that would be destroyed answers to its other names too.
  for (const pathsOf of BY_NAME) {
    const byPath = new Map<string, KnownGrain[]>();
    for (const grain of free.values())
      for (const path of pathsOf(grain)) byPath.set(path, [...(byPath.get(path) ?? []), grain]);
    for (const node of unmatched())
      byPath.get(node.path)?.some((grain) => free.has(grain.key) && take(node, grain));
  }

  for (const [node, [from = '']] of origins) checkMove(node, existing(from)[0], known, matches.get(node));
  const taken = new Set(known.map(({ key }) => key));
  return nodes.map((node) => ({ ...node, key: matches.get(node) ?? newKey(node.path, taken) }));
}

/** The paths that each node may have had before: by its own `moved-from`, and by that of a blueprint that nests it. */
function findOrigins(nodes: GraphNode[]): Map<GraphNode, string[]> {
  const origins = new Map<GraphNode, string[]>();
  const ofEntries = new Map<string, string[]>();
  for (const node of nodes) {
    const { path, nodeDefinition } = node;
    const entry = enclosingEntry(path);
    const names = [nodeDefinition.definition.shared['moved-from'] ?? [], nameIn(path)].flat();
    const paths = [...(ofEntries.get(entry) ?? []), entry]
      .flatMap((prefix) => names.map((name) => prefix + name + (nodeDefinition.type === 'entry' ? '/' : '')))
      .filter((other) => other !== path);
    if (nodeDefinition.type === 'entry') ofEntries.set(path, paths);
    if (paths.length > 0) origins.set(node, paths);
  }
  return origins;
}

/** Whoever writes `moved-from` means to keep that grain, so it is not destroyed in silence. */
function checkMove(node: GraphNode, left: KnownGrain | undefined, known: KnownGrain[], key?: string): void {
  const { kind, shared } = node.nodeDefinition.definition;
  const movedFrom = shared['moved-from'];
  if (!left || movedFrom === undefined) return;
  if (known.some((grain) => grain.key === key && grain.exists && grain.movedFrom === movedFrom)) return;
  const obstacle =
    left.kind === kind ? `"${shownPath(node.path)}" exists too` : `that is a grain of the kind ${left.kind}`;
  throw new Refusal(
    'invalid',
    inGrain(node, {
      code: 'invalid_move',
      message: `It cannot be moved from "${movedFrom}", because ${obstacle}.`,
      hint: `Choose another name or the same kind. To destroy "${movedFrom}" instead, remove "moved-from".`,
    }),
  );
}

function newKey(path: string, taken: Set<string>): string {
  let key = path;
  for (let number = 2; taken.has(key); number++) key = `${path}~${String(number)}`;
  taken.add(key);
  return key;
}
