import type { Keyring } from '../../access/keyring.ts';
import type { Blueprint } from '../../blueprint/model.ts';
import type { GrainResult, Values } from '../../blueprint/scope.ts';
import type { Source } from '../../blueprint/source.ts';
import type { WorkflowEvent } from '../../blueprint/workflow.ts';
import { isJsonObject, type Json } from '../../json.ts';
import type { RunSpec } from '../../protocol/api.ts';
import type { Resource } from '../../protocol/messages.ts';
import type { BoundValues } from './bound.ts';
import type { AttachmentSettings } from './attachments.ts';
import type { GrainScope, NodeDefinition } from './graph.ts';
import type { Findings, OperationRequest } from './operations.ts';
import { givenValues, type References } from './references.ts';

/** Format 1 is the bare value. A change to a shape below raises this, and upgrades older values where they are read. */
const FORMAT = 2;

/** A grain as it was rendered for deploy, with sensitive inputs already masked. */
export interface MaskedInputs {
  inputs: { name: string; value: string; sensitive: boolean }[];
  sources: Source[];
  /** Those that the sources hold, to be masked when the sources are shown. */
  secrets?: string[];
}

/**
 * Format 1 stored a scope when its run was queued, with the `earlier` one inside. That one is still what is deployed
 * for as long as just that many deploys have taken effect.
 */
export type StoredScope = GrainScope & { earlier?: { deploys: number; scope?: GrainScope } };

export function upgradeScope({ earlier, ...scope }: StoredScope, deploys?: number): GrainScope | undefined {
  return earlier && earlier.deploys === deploys ? earlier.scope : scope;
}

/** What each sealed column holds, by the purpose that it is sealed for. */
export interface Sealed {
  requestDigest: string;
  secrets: string[];
  blueprintText: string;
  declarations: Pick<Blueprint, 'inputs' | 'outputs' | 'references'>;
  inputs: Values;
  references: References;
  outputs: Values;
  bound: BoundValues;
  definition: NodeDefinition;
  origin: Record<'store', string> & Record<'branch' | 'path', string | null>;
  result: GrainResult;
  fingerprint: string;
  deployment: Json;
  resources: Resource[];
  request: OperationRequest;
  parameters: Record<string, Values>;
  findings: Findings;
  attachment: AttachmentSettings;
  noticed: Partial<Record<WorkflowEvent, string[]>>;
  plan: string;
  state: string;
  largeValue: Json;
  scope: StoredScope;
  shown: MaskedInputs;
  spec: RunSpec;
}

/** Each grain has its own copy of these, so they are sealed by `store/large-values.ts`. */
export type Repeated = 'scope' | 'shown' | 'spec';
type Whole = Exclude<keyof Sealed, Repeated>;

export interface Envelope {
  $format: number;
  value: unknown;
  /** The ids of the large values that it refers to. */
  large?: string[];
}

export function seal<P extends Whole>(keyring: Keyring, purpose: P, value: Sealed[P]): string {
  return sealEnvelope(keyring, purpose, { value });
}

export function unseal<P extends Whole>(keyring: Keyring, purpose: P, sealed: string): Sealed[P] {
  return openEnvelope(keyring, purpose, sealed).value as Sealed[P];
}

export function reseal<P extends Whole>(
  keyring: Keyring,
  purpose: P,
  sealed: string,
  change: (value: Sealed[P]) => Sealed[P],
): string {
  return seal(keyring, purpose, change(unseal(keyring, purpose, sealed)));
}

export function openReferences(keyring: Keyring, revision: { references: string | null }): References {
  return revision.references === null ? {} : unseal(keyring, 'references', revision.references);
}

export function openGivenValues(
  keyring: Keyring,
  revision: { inputs: string; references: string | null },
): Values {
  return givenValues({
    inputs: unseal(keyring, 'inputs', revision.inputs),
    references: openReferences(keyring, revision),
  });
}

export function sealEnvelope(keyring: Keyring, purpose: string, content: Omit<Envelope, '$format'>): string {
  return keyring.seal(purpose, { $format: FORMAT, ...content });
}

export function openEnvelope(keyring: Keyring, purpose: string, sealed: string): Envelope {
  const stored = keyring.open(purpose, sealed);
  const isEnvelope = isJsonObject(stored) && typeof stored.$format === 'number';
  return isEnvelope ? (stored as unknown as Envelope) : { $format: 1, value: stored };
}
