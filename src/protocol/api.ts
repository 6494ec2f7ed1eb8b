import type { GrainDefinition } from '../blueprint/model.ts';
import type { Source } from '../blueprint/source.ts';
import type { UploadMount } from '../blueprint/uploads.ts';
import type { Json } from '../json.ts';
import type { Problem } from '../problem.ts';
import type { NamedCredential } from './credentials.ts';
import type {
  ClaimRequest,
  HostKey,
  KeptIds,
  ManualAnswer,
  Output,
  Recovery,
  Registration,
  Report,
  RunResult,
  SavedState,
  StateClaim,
} from './messages.ts';
import type { Placement } from './pods.ts';

/** All that an agent may ask in its own name. Each call is safe to repeat. */
export interface AgentApi {
  register: (process: Registration) => Promise<void>;
  /** Starts the lease of the next run that may start. Undefined when there is none in time, or the signal aborts. */
  claim: (request: ClaimRequest, signal: AbortSignal) => Promise<Assignment | undefined>;
  /** Which of these runs of the agent's have closed, and which of these environments have ended. */
  findFinished: (ids: KeptIds) => Promise<KeptIds>;
  /** For a closed run that this agent held. The state is kept as a recovery version. */
  recover: (recovery: Recovery) => Promise<void>;
  forRun: (token: string) => RunApi;
}

/**
 * All that an agent may ask with a run's token. The server finds the environment and the grain from the token.
 * Each call is safe to repeat. Once the run has closed, calls are refused with `run_closed`, except where noted.
 */
export interface RunApi {
  /** Never refused for a closed run: the reply says so. The first one confirms a claim. */
  renew: (leaseSeconds: number) => Promise<LeaseStatus>;
  /** True once a cancel has been asked for, so that the agent renews at once. False if the wait ends first. */
  waitForCancel: (signal: AbortSignal) => Promise<boolean>;
  appendOutput: (output: Output) => Promise<void>;
  report: (report: Report) => Promise<void>;
  /** A .tar.gz of one of the assignment's `trees`, or of its spec's `uploads`. */
  fetchSource: (treeId: string) => AsyncIterable<Uint8Array>;
  loadState: () => Promise<string | undefined>;
  /** Refused for a dry run or an action. From a closed run, the state is kept as a recovery version. */
  saveState: (saved: SavedState) => Promise<void>;
  /** Reserves a state that a backend keeps. Refused if another grain uses it, unless the claim is shared. */
  claimState: (claim: StateClaim) => Promise<void>;
  /** What the space's policies make of the document. The document is not stored. */
  checkPolicies: (document: string) => Promise<PolicyVerdict>;
  /** Changes nothing for a closed run. Refuses with `RUN_CLOSED` if the server still waits for its processes to stop. */
  finish: (result: RunResult) => Promise<void>;
}

export type LeaseStatus = 'running' | 'cancel_requested' | 'closed';

/** A grain as it was rendered for one run. This shape is stored data. */
export interface RunSpec {
  version: 1;
  kind: string;
  job: unknown;
  /** The run's own sources, then any that teardown will need. */
  sources: Source[];
  /** Further checkouts, each named by a variable. */
  directories: { name: string; source: Source }[];
  /** Folders of uploaded files, each named by a variable. Absent when there are none. */
  uploads?: UploadMount[];
  /** Names: the secrets are looked up when the run starts, because they get rotated. */
  credentials: string[];
  secrets: string[];
  /** Absent, the agent's own limit holds. */
  timeoutSeconds?: number;
  /** The run whose approved plan this one applies. */
  planRunId?: string;
  /** For a dry run: what it stands in for, and what it is for. */
  dryRun?: { of: 'deploy' | 'destroy'; purpose: DryRunPurpose };
  options?: RunOptions;
  placement?: Placement;
  /** For a bound workflow: the text of `contract.json`. */
  contract?: string;
}

/** A drift check keeps no diffs. */
export type DryRunPurpose = 'preview' | 'drift_check';

/** Ansible's options, as one operation gives them. */
export interface RunOptions {
  limit?: string;
  tags?: string[];
  skipTags?: string[];
  verbosity?: number;
}

/** Whether they leave out hosts or tasks. */
export function isPartial({ limit, tags, skipTags }: RunOptions = {}): boolean {
  return (limit ?? tags ?? skipTags) !== undefined;
}

export type ExpectedOutputs = Pick<
  GrainDefinition,
  'declaredOutputs' | 'requiredOutputs' | 'sensitiveOutputs'
>;

/** A claimed run, with all that is known in advance to execute it. */
export interface Assignment {
  token: string;
  /** How long the claim had waited when the lease began. */
  waitedMs: number;
  /** If not, the agent must renew the lease before it starts any command. A run that nobody confirms is queued again. */
  isConfirmed: boolean;
  id: string;
  environmentId: string;
  spaceId: number;
  grain: string;
  stateName: string;
  /** For a dry run, the phase that it stands in for. */
  phase: 'plan' | 'deploy' | 'destroy' | 'action';
  spec: RunSpec;
  expected: ExpectedOutputs;
  /** What was noted when it was queued. */
  warnings: Problem[];
  /** Those that the environment's runs have had so far. */
  earlierSecrets: string[];
  credentials: NamedCredential[];
  /** Why the run must fail without executing, such as a credential that has been removed. */
  refusal?: Problem;
  /** A policy applies to it, so its kind must call `checkPolicies` before it acts. */
  hasPolicies?: boolean;
  /** The files of each of its sources, by `pinKey`. `path` replaces the source's own. */
  trees: Record<string, { id: string; modifiedAt: string; path?: string }>;
  hostKeys: HostKey[];
  /** The environment's tags: the system's, the account's, and then those that only the launch gave. */
  tags?: [name: string, value: string][];
  approvedPlan?: string;
  deployment?: Json;
  workspacePath?: string;
}

/** The server could not be reached, or could not reach its database. The same call may work in a moment. */
export class Unavailable extends Error {}

export const RUN_CLOSED = 'run_closed';
export const INVALID_RUN_TOKEN = 'invalid_run_token';

export interface PolicyVerdict {
  refusal?: Problem;
  /** The policies that want an approval, less those that have had theirs for the run's approved plan. */
  manual: ManualAnswer[];
}
