import type { GrainDefinition, InputDefinition, OutputDefinition } from '../blueprint/model.ts';
import type { Origin } from '../blueprint/source.ts';

/**
 * What a row of an environment's graph stands for. A nested blueprint `app` is two rows around its own grains,
 * `app/db` and so on: the entry `app/`, whose outputs are their inputs, and the exit `app`, whose outputs are the
 * nested blueprint's. So nesting needs nothing of the lifecycle but edges.
 */
export type Role = {
  definition: GrainDefinition;
  /** Of the nested blueprint that defines it. */ home?: Origin;
} & (
  | { type: 'grain' }
  | { type: 'entry'; inputs: InputDefinition[] }
  | { type: 'exit'; outputs: OutputDefinition[] }
);

export interface Member {
  path: string;
  dependsOn: string[];
  role: Role;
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
