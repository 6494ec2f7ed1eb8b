import type { Json, JsonObject } from '../../json.ts';
import type { Workspace } from './workspace.ts';

/** What a kind is given to execute a job. The workspace's environment holds the grain's credentials and directories. */
export interface Run extends Workspace {
  environmentId: string;
  /** The grain's path. */
  grain: string;
  phase: 'plan' | 'deploy' | 'destroy';
  /** For the deploy of a reviewed job: what its `plan` run saved. */
  approvedPlan?: string;
  /** What the grain's tool last recorded about its resources, on any agent. */
  loadState(): Promise<string | undefined>;
  /** Stored encrypted. If it fails, what the kind's `rescue` finds is stored later. */
  saveState(state: string): Promise<void>;
  /** Reserves a state that a backend keeps. Throws a `Refusal` if another grain uses it, unless the claim is shared. */
  claimState(claim: StateClaim): Promise<void>;
  /** What the grain's deploys resolved to, as its kind last saved it. Updates and teardown act on that. */
  loadDeployment(): Promise<Json | undefined>;
  /** Stored encrypted, in place of the earlier record. Its shape is stored data, which later releases must read. */
  saveDeployment(record: Json): Promise<void>;
  /** The hosts in the task lists of the grain's deploys, since the last that succeeded. */
  deployedHosts(): Promise<DeployedHost[]>;
  /**
   * Masks these in all that the run writes after the call, and, once the promise resolves, in the environment's later
   * runs. For a structured value, pass its `secretParts` (`src/blueprint/secret-texts.ts`).
   */
  addSecrets(texts: string[]): Promise<void>;
  /** From the grain's `ssh` credentials, in order. */
  logins: (SshLogin & { name?: string })[];
  /** From its `vault` credentials. */
  vaults: { password: string; vaultId?: string }[];
  /** The SSH host keys that the environment has seen, on any agent. */
  hostKeys(): Promise<HostKey[]>;
  /** A key that the environment already has for a host and type is kept. */
  addHostKeys(keys: HostKey[]): Promise<void>;
  /** Appends to the run's task list, which users can read while it goes on. Secrets are masked on the way. */
  addTasks(tasks: TaskResult[]): Promise<void>;
}

export interface StateClaim {
  /** Digests of what identifies the state. Claims that have one in common are on the same state. */
  keys: string[];
  isShared: boolean;
  /** What the backend holds; absent if nothing was ever applied there. */
  found?: { hasResources: boolean; outputs: JsonObject };
}

export interface DeployedHost {
  name: string;
  /** It is `localhost`, and no task went over the network. */
  isAgent: boolean;
}

export interface SshLogin {
  username?: string;
  privateKey: string;
  passphrase?: string;
}

/** A line of known_hosts. */
export interface HostKey {
  /** `name`, or `[name]:port`. */
  host: string;
  type: string;
  /** In base64. */
  key: string;
}

export const TASK_STATUSES = ['ok', 'failed', 'ignored', 'skipped', 'unreachable'] as const;

/** One task on one host. */
export interface TaskResult {
  play: string;
  task: string;
  action: string;
  host: string;
  status: (typeof TASK_STATUSES)[number];
  changed: boolean;
  durationMs: number;
  ranOn: 'control_node' | 'managed_node' | 'unknown';
  connection: string | null;
  delegatedTo: string | null;
  interpreter: string | null;
}
