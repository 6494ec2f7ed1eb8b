import { randomInt } from 'node:crypto';
import { type Fallback } from '../../agents/routing.ts';
import type {
  GrainDefinition,
  InputDefinition,
  OutputDefinition,
  ReferenceDefinition,
} from '../../blueprint/model.ts';
import type { Scope } from '../../blueprint/scope.ts';
import type { Origin } from '../../blueprint/source.ts';
import type { Grain } from '../../db/generated/client.ts';
import type { StepAction } from '../../db/generated/enums.ts';
import type { JsonObject } from '../../json.ts';
import type { Placement } from '../../protocol/pods.ts';
import { hasFailed } from '../status.ts';

/**
 * What a row of an environment's graph stands for. A nested blueprint `app` is two rows around its own grains,
 * `app/db` and so on: the entry `app/`, whose outputs are their inputs, and the exit `app`, whose outputs are the
 * nested blueprint's. So nesting needs nothing of the engine but edges.
 */
export type NodeDefinition = {
  definition: GrainDefinition;
  /** Of the nested blueprint that defines it. */
  home?: Origin;
  amendments?: Amendments;
} & (
  | { type: 'grain' }
  | {
      type: 'entry';
      inputs: InputDefinition[];
      /** Under the top blueprint's names. */ references?: ReferenceDefinition[];
    }
  | { type: 'exit'; outputs: OutputDefinition[] }
);

/** What updates have changed in a grain since its launch. */
export interface Amendments {
  inputs: JsonObject;
  /** By the key of the origin that the blueprint names. */
  commits: Record<string, string>;
}

export interface GraphNode {
  path: string;
  /** Paths. */
  dependsOn: string[];
  nodeDefinition: NodeDefinition;
  /** What it read, if it has been deployed. */
  scope?: GrainScope;
  fallback?: Fallback;
}

/** A node that has been matched with one of the environment's grains, or given a new one. */
export interface KeyedNode extends GraphNode {
  key: string;
}

/** What a grain's deploy was rendered with. */
export interface GrainScope extends Scope {
  /** The grain's own inputs, as updates had changed them by then. */
  updatedInputs?: JsonObject;
  /** Where its pod ran. An update that deploys nothing does not change it. */
  placement?: Placement;
}

/** The grain without the inputs that an update gave it and no deploy has had. */
export function asDeployed<N extends NodeDefinition>(
  nodeDefinition: N,
  { updatedInputs = {} }: GrainScope,
): N {
  return {
    ...nodeDefinition,
    amendments: { commits: nodeDefinition.amendments?.commits ?? {}, inputs: updatedInputs },
  };
}

export function entryOf(path: string): string {
  return `${path}/`;
}

/** The entry of the blueprint that defines this row, or "" at the top. */
export function enclosingEntry(path: string): string {
  return path.slice(0, shownPath(path).lastIndexOf('/') + 1);
}

/** Users see an entry and its exit as one grain. */
export function shownPath(path: string): string {
  return path.replace(/\/$/, '');
}

export function nameIn(path: string): string {
  return shownPath(path).slice(enclosingEntry(path).length);
}

export function grainId(environmentId: string, position: number): string {
  return `${environmentId}-${String(position)}`;
}

const LETTERS = 'abcdefghijklmnopqrstuvwxyz';
const LETTERS_AND_DIGITS = `${LETTERS}0123456789`;

/** Twelve characters that start with a letter, because people build DNS names from ids. */
export function newId(): string {
  return [LETTERS, ...Array<string>(11).fill(LETTERS_AND_DIGITS)]
    .map((from) => from.charAt(randomInt(from.length)))
    .join('');
}

/** A grain without its values. */
export interface GrainOutline extends Pick<
  Grain,
  | 'key'
  | 'path'
  | 'position'
  | 'kind'
  | 'status'
  | 'error'
  | 'started'
  | 'wasDeployed'
  | 'unwanted'
  | 'outlastedBy'
  | 'drift'
> {
  /** The revision has it. Otherwise an update has removed it, and it has yet to be destroyed. */
  isListed: boolean;
  /** The keys of its dependencies in the revision. */
  dependsOn: string[];
  /** A deploy has taken effect, so a destroy has something to act on. */
  hasEffects: boolean;
  /** Its last deploy left out hosts or tasks. */
  isOutOfDate: boolean;
}

/** A grain's place in the order of one operation. */
export interface NewStep {
  key: string;
  action: StepAction;
  /** How many steps must succeed before it starts. */
  waitingFor: number;
  /** The keys of the grains whose steps wait for this one. */
  releases: string[];
  /** It runs even if it renders as it did before. */
  forced?: boolean;
}

type Linked = Pick<GrainOutline, 'key' | 'dependsOn'>;

/** The keys of the grains that failed, and of all that wait for them. */
export function findBlocked(grains: (Linked & Pick<GrainOutline, 'status' | 'error'>)[]): Set<string> {
  return withDependents(
    grains,
    grains.filter(hasFailed).map(({ key }) => key),
  );
}

/** The keys, and those of all grains that depend on them, directly or not. */
export function withDependents(grains: Linked[], keys: string[]): Set<string> {
  return keys.length === 0
    ? new Set()
    : reach(
        keys,
        invert(grains, ({ dependsOn }) => dependsOn),
      );
}

/** For each key that the edges lead to, the keys of the grains that they come from. */
export function invert<G extends { key: string }>(
  grains: G[],
  edgesOf: (grain: G) => string[],
): Map<string, string[]> {
  const inverted = new Map(grains.map(({ key }) => [key, [] as string[]]));
  for (const grain of grains) for (const other of edgesOf(grain)) inverted.get(other)?.push(grain.key);
  return inverted;
}

/** The keys, and all that the edges lead to from them. */
export function reach(keys: string[], edges: ReadonlyMap<string, string[]>): Set<string> {
  const reached = new Set(keys);
  // A Set's iterator also visits what is added on the way.
  for (const key of reached) for (const next of edges.get(key) ?? []) reached.add(next);
  return reached;
}
