import type { Keyring } from '../../access/keyring.ts';
import type { Blueprint } from '../../blueprint/model.ts';
import type { GrainResult, Scope, Values } from '../../blueprint/scope.ts';
import type { Source } from '../../blueprint/source.ts';
import type { Json } from '../../json.ts';
import type { Notice } from '../../webhooks/notices.ts';
import type { Target } from '../../webhooks/webhooks.ts';
import type { NodeDefinition } from './graph.ts';

/** Everything an agent needs to execute a run. */
export interface RunSpec {
  version: 1;
  kind: string;
  job: unknown;
  /** The run's own sources, then any that teardown will need. */
  sources: Source[];
  /** Further checkouts, each named by a variable. */
  directories: { name: string; source: Source }[];
  /** Names: the secrets are looked up when the run starts, because they get rotated. */
  credentials: string[];
  secrets: string[];
  /** Absent, the agent's own limit holds. */
  timeoutSeconds?: number;
  /** The run whose approved plan this one applies. */
  planRunId?: string;
}

/** A grain as it was rendered for deploy, with sensitive inputs already masked. */
export interface MaskedInputs {
  inputs: { name: string; value: string; sensitive: boolean }[];
  sources: Source[];
  /** Those that the sources hold. They are masked when shown, since a source is also the key of its pin. */
  secrets?: string[];
}

/** What each sealed column holds. These shapes are stored data: a change needs a migration. */
interface Columns {
  requestDigest: string;
  secrets: string[];
  blueprintText: string;
  declarations: Pick<Blueprint, 'inputs' | 'outputs'>;
  inputs: Values;
  outputs: Values;
  definition: NodeDefinition;
  result: GrainResult;
  fingerprint: string;
  deployment: Json;
  plan: string;
  state: string;
  scope: Scope;
  shown: MaskedInputs;
  spec: RunSpec;
  target: Target;
  notice: Notice;
}

export function seal<C extends keyof Columns>(keyring: Keyring, column: C, value: Columns[C]): string {
  return keyring.seal(column, value);
}

export function unseal<C extends keyof Columns>(keyring: Keyring, column: C, sealed: string): Columns[C] {
  return keyring.open(column, sealed) as Columns[C];
}

export function reseal<C extends keyof Columns>(
  keyring: Keyring,
  column: C,
  sealed: string,
  change: (value: Columns[C]) => Columns[C],
): string {
  return seal(keyring, column, change(unseal(keyring, column, sealed)));
}
