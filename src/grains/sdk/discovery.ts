import type { Json, JsonObject } from '../../json.ts';

/** The regular files of one commit, as the catalog offers them to a kind. */
export interface CommitFiles {
  /** From the repository's root, in git's order. */
  paths: ReadonlySet<string>;
  /**
   * Reads in batches, so ask for many paths at once. It leaves out a file that is missing, is no text or is too
   * large to parse on the server's thread, and lets other work run before each file.
   */
  read(paths: Iterable<string>): AsyncIterable<{ path: string; text: string }>;
}

/** Something in a repository that one grain can deploy. */
export interface Asset {
  /** The grain's `source.path`. */
  path: string;
  /** Each reaches the grain under its name. */
  inputs: AssetInput[];
  outputs: AssetOutput[];
  wiring?: Wiring;
  /** For the blueprint's description: what discovery had to pass over. */
  note?: string;
}

export interface AssetInput {
  name: string;
  type: 'string' | 'number' | 'boolean' | 'list' | 'dict';
  description?: string;
  sensitive: boolean;
  /** What happens when a launch gives no value. `unset` passes nothing, and is for a string, a list or a dict. */
  fallback: { default: Json } | 'unset' | 'required';
}

export interface AssetOutput {
  /** Letters, digits, spaces and `_.-`. */
  name: string;
  sensitive: boolean;
  /** A successful run may not produce it. */
  optional: boolean;
}

/** Further keys of the grain's `spec`, and the inputs that only they read. */
interface Wiring {
  inputs: AssetInput[];
  /** `templateOf` takes one of these inputs or of the asset's. */
  spec(templateOf: (input: AssetInput) => string): JsonObject;
}
