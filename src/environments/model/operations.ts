import type { Values } from '../../blueprint/scope.ts';
import type { Origin } from '../../blueprint/source.ts';
import type { BlueprintOrigin } from '../../catalog/blueprints.ts';
import type { OperationKind } from '../../db/generated/enums.ts';
import type { ActionTarget } from '../../grains/sdk/kind.ts';
import type { JsonObject } from '../../json.ts';
import type { Problem } from '../../problem.ts';
import type { RunOptions } from '../../protocol/api.ts';
import type { Change } from '../../protocol/messages.ts';

// The shapes in this file are stored data.

export type GrainRef = { path: string } | { id: string };

/** With neither a git ref nor inputs, it means the newest commit of the branch that the grain tracks. */
export interface GrainUpdate {
  ref: GrainRef;
  gitRef?: Origin['ref'];
  inputs: JsonObject;
}

/** The blueprint that an update moves to. Without one, it stays as it is. */
export type UpdateTarget =
  /** From the environment's repository. With no ref, as the last sync found it. */
  | { type: 'source'; branch?: string; tag?: string; commit?: string }
  | { type: 'inline'; text: string }
  /** An environment file, which is the whole truth: no input, amendment or pin is kept from before. */
  | { type: 'file'; text: string; home?: BlueprintOrigin }
  | { type: 'latest' }
  | { type: 'revision'; number: number };

export interface UpdateRequest {
  kind: 'update' | 'preview';
  target?: UpdateTarget;
  inputs: JsonObject;
  /** Among `inputs`, `""` is a value. */
  hasExactInputs?: boolean;
  /** The id or the name of an environment, by the reference's name. Those left out stay. */
  references?: Record<string, string>;
  grains: GrainUpdate[];
  review?: boolean;
  /** Absent for Torque's routes, which cannot remove a grain. */
  allowRemoval?: boolean;
  /** It is reviewed if it turns out to remove a grain, and removes none without that review. */
  reviewsRemoval?: boolean;
  /** A later request by the environment's name takes its place while it waits. */
  isByName?: true;
}

export interface GrainsRequest {
  kind: 'reconcile' | 'drift_check';
  grains: GrainRef[];
}

export interface ActionRequest {
  kind: 'action';
  target: ActionTarget;
  grains: GrainRef[];
  inputs: JsonObject;
  hasExactInputs?: boolean;
}

/** The difference that someone asks for. It is resolved when the operation starts. */
export type OperationRequest = (UpdateRequest | GrainsRequest | ActionRequest) & {
  options?: RunOptions;
  comment?: string;
  /** Whoever asks is a Space Member, and no developer. */
  isFromMember: boolean;
};

/** What the steps of the operation under way go by. */
export interface OperationSettings {
  options?: RunOptions;
  allowsRemoval?: boolean;
  /** It may remove grains or outputs, so the environment gets no new user meanwhile. */
  takesAway?: true;
  /** A preview may run a grain that has `approvals`, and a teardown. */
  passesGates?: boolean;
  action?: ActionTarget;
  /** For a review: a digest of the plain parameters that its preview read. */
  parameters?: string;
  isCancelled?: true;
  /** Why a workflow's run is being stopped. */
  stopReason?: Problem;
  hold?: Hold;
}

/** What an operation that waits for the approvals of Rego policies will do once it has them. */
export type Hold =
  /** With `delaysEnd` it was given a duration, which counts from the approval. */
  | { kind: 'launch'; delaysEnd?: true }
  | { kind: 'update'; review: boolean; scope: Record<'deploys' | 'forced' | 'removals', string[]> };

/** A request that makes an environment last longer: a later end in ISO 8601, no end, or protection. */
export type Extension = { endAt: string | null } | { isProtected: true };

/** What a dry run found for one grain, or an action gave. */
export interface Findings {
  note?: string;
  changes?: Change[];
  outputs?: Values;
  /** Of a run with a limit or tags: whether the limit left out all of its hosts. */
  isLeftOut?: boolean;
}

/** What the drift checks since a grain's last deploy have found. */
export interface Drift {
  findings: Omit<Change, 'diff'>[];
  checkedAt: string;
  operationId: string;
  /** Why the last check failed. The findings are then also those of the checks before it. */
  error?: Problem;
}

/** The kinds that change what counts as deployed, apart from an end. */
export const CHANGING: OperationKind[] = ['launch', 'update', 'reconcile'];

/** From a grain's `drift` column. Undefined when it has not been checked since its last deploy. */
export function readDrift(stored: string | null): Drift | undefined {
  return stored === null ? undefined : (JSON.parse(stored) as Drift);
}
