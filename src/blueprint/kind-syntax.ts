import type { z } from 'zod';
import type { Problem } from '../problem.ts';
import type { SourceSpec } from './fields.ts';
import type { WorkflowDefinition } from './workflow.ts';

/** What the blueprint reader needs to know of a grain kind. */
export interface KindSyntax<Spec = unknown> {
  /**
   * Checks `spec`, less the keys that every kind shares (`agent`, `outputs`), once older spellings and null
   * sections are gone. Objects are strict: the reader turns an unknown key into a warning and drops it.
   */
  schema: z.ZodType<Spec>;
  /** Keys, at any depth of `spec`, under which plain `yes`, `no`, `on` and `off` are booleans. */
  yaml11Keys: readonly string[];
  /** Paths within `spec` that are rendered only after a deploy, and so may read the grain's own outputs. */
  laterPaths: readonly (readonly string[])[];
  /** Its `spec` gets the key `ancestors`: the grains of its own kind that it depends on, directly or not. */
  readsAncestors?: true;
  /** The deploy commands that templates can read through `activities`. */
  commandNames?(spec: Spec): string[];
  /** The `outputs` that its scripts declare, by hook. They are among the grain's own, under `scriptOutputName`. */
  scriptOutputs?(spec: Spec): Record<string, string[]>;
  /** `agent.kubernetes.permissions`, which other kinds refuse, stays in the spec that `schema` checks. */
  readsPermissions?: true;
  /** The same for `tags`, which other kinds ignore. */
  readsTags?: true;
  /** A `store` that matches is no git repository, so the space need not have it. */
  otherStores?: RegExp;
  /** Looks at a spec that fits the schema. `workflow` is its blueprint's. */
  review?(spec: Spec, workflow?: WorkflowDefinition): Remark[];
}

export interface Ancestor {
  source: SourceSpec;
  /** A template that gives all of its outputs. */
  outputs: string;
}

export interface Remark {
  severity: 'error' | 'warning';
  problem: Problem;
  /** Within `spec`. */
  path: (string | number)[];
  /** The part of the scalar there that it concerns. */
  excerpt: string;
}
