import type { Json } from '../json.ts';

/** A value and where it came from. */
export interface Value {
  data: Json;
  /** It came from a launch, a parameter or a grain and not from the author, so it must stay text. */
  supplied: boolean;
  sensitive: boolean;
}

export type Values = Record<string, Value>;

/** Everything that templates can read. Plain JSON: the same scope always renders the same text. */
export interface Scope {
  inputs: Values;
  /** By lower-case name. */
  params: Values;
  /** A grain that has yet to deploy is `unknown`: a template that reads it renders as a placeholder. */
  grains: Record<string, { outputs: Values } | 'unknown'>;
  attributes: Attributes;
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
}
