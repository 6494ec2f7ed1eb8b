import { randomInt } from 'node:crypto';
import type { GrainDefinition, InputDefinition, OutputDefinition } from '../../blueprint/model.ts';
import type { Scope } from '../../blueprint/scope.ts';
import type { Origin } from '../../blueprint/source.ts';
import type { JsonObject } from '../../json.ts';

/**
 * What a row of an environment's graph stands for. A nested blueprint `app` is two rows around its own grains,
 * `app/db` and so on: the entry `app/`, whose outputs are their inputs, and the exit `app`, whose outputs are the
 * nested blueprint's. So nesting needs nothing of the lifecycle but edges.
 */
export type NodeDefinition = {
  definition: GrainDefinition;
  /** Of the nested blueprint that defines it. */
  home?: Origin;
  amendments?: Amendments;
} & (
  | { type: 'grain' }
  | { type: 'entry'; inputs: InputDefinition[] }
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
  dependsOn: string[];
  role: NodeDefinition;
  /** What it read, if it has been deployed. */
  scope?: Scope;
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
