import { isDeepStrictEqual } from 'node:util';
import { isSameJson } from '../json-text.ts';
import type { Json } from '../json.ts';

/** A value and where it came from. */
export interface Value {
  data: Json;
  /** It came from a launch, a parameter or a grain and not from the author, so it must stay text. */
  supplied: boolean;
  sensitive: boolean;
  /** It may hold text that a Space Member was free to choose. */
  fromMember?: true;
  /** Only a deploy gives it: a previewed output, or a nested blueprint's input made from one. A template that reads it renders as a placeholder. */
  unknown?: true;
}

export function isSameValue(one: Value | undefined, other: Value | undefined): boolean {
  return isDeepStrictEqual(one, other) && isSameJson(one?.data, other?.data);
}

export type Values = Record<string, Value>;

/** What a grain leaves for later ones to read. */
export interface GrainResult {
  outputs: Values;
  /** By name: the variables that each command exported, and its standard output. */
  commands?: Record<string, { outputs: Values; output?: Value }>;
  /** Its `when` was false, and every output of it reads as empty. */
  skipped?: true;
}

/** What a workflow's run may read of the environment that it is bound to. */
export interface Bindings {
  /** `environment_id`, and for a resource `resource_id` and `grain_path`. */
  ids: Values;
  inputs: Values;
  outputs: Values;
  /** Of the bound resource. */
  attributes: Values;
  /** The attributes of the first resource of each type. */
  resourceTypes: Record<string, Values>;
  /** The paths, such as `inputs.password`, of the secrets that the run does not get. */
  withheld: string[];
  /** The environment is being changed. A template that reads more than `ids` renders as a placeholder. */
  isPending?: true;
}

/** Everything that templates can read. Plain JSON: the same scope always renders the same text. */
export interface Scope {
  inputs: Values;
  /** By lower-case name. */
  params: Values;
  /** A grain that has yet to deploy is `unknown`: a template that reads it renders as a placeholder. */
  grains: Record<string, GrainResult | 'unknown'>;
  /** The outputs of other environments, by the reference's name. */
  references?: Record<string, Values>;
  attributes: Attributes;
  bindings?: Bindings;
  /** For an input's `overrides`, which read it as `value`: the text that the user searches for. */
  search?: Value;
  /** The ISO 8601 time that `"now" | date` gives. */
  now: string;
}

export interface Attributes {
  envId: string;
  blueprintName: string;
  environmentName: string;
  ownerEmail: string;
  spaceName: string;
  accountName: string;
  /** A Space Member chose the name and the owner. */
  launchedByMember?: true;
  /** Absent in what was deployed before templates followed DotLiquid, whose teardown must render as its deploy did. */
  followsDotLiquid?: true;
}
