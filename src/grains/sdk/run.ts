import type { Json } from '../../json.ts';
import type { Assignment, DryRunPurpose, PolicyVerdict, RunOptions } from '../../protocol/api.ts';
import type { NamedCredential } from '../../protocol/credentials.ts';
import type { HostKey, StateClaim, TaskResult } from '../../protocol/messages.ts';
import type { Workspace } from './workspace.ts';

/** The variable in which a tool gets the tags as a map. */
export const TAGS_VARIABLE = 'grainyard_tags';

/** What a kind is given to execute a job. The workspace's environment holds the grain's credentials and directories. */
export interface Run extends Workspace {
  environmentId: string;
  /** Names the grain within its environment, for as long as it exists. */
  stateName: string;
  /** The environment's tags, by name. Users wrote names and values, so pass both as data. */
  tags: ReadonlyMap<string, string>;
  phase: Assignment['phase'];
  /** The tool must change nothing, and only say what the phase would. What such a run saves or claims is dropped. */
  dryRun?: DryRunPurpose;
  options?: RunOptions;
  /** In the order in which the grain names them. */
  credentials: NamedCredential[];
  /** For an agent in a Kubernetes pod: its cluster's address, and where a pod has its token. */
  serviceAccount?: { server: string; directory: string };
  /** For the deploy of a reviewed job: what its `plan` run saved. */
  approvedPlan?: string;
  /** What the grain's earlier deploys resolved to, as its kind saved it. Updates and teardown act on that. */
  deployment?: Json;
  /** Stored encrypted, in place of the earlier record. Its shape is stored data, which later releases must read. */
  saveDeployment(record: Json): Promise<void>;
  /** What the grain's tool last recorded about its resources, on any agent. */
  loadState(): Promise<string | undefined>;
  /** Stored encrypted. If it fails, what the kind's `rescue` finds is stored later. */
  saveState(state: string): Promise<void>;
  /** Reserves a state that a backend keeps. Throws a `Refusal` if another grain uses it, unless the claim is shared. */
  claimState(claim: StateClaim): Promise<void>;
  /** Puts the text of a JSON object to the policies in the kind's `policies.package`. Absent if there are none. */
  checkPolicies?: (document: string) => Promise<PolicyVerdict>;
  /**
   * Masks these in all that the run writes after the call, and, once the promise resolves, in the environment's later
   * runs. For a structured value, pass its `secretParts` (`src/blueprint/secret-texts.ts`).
   */
  addSecrets(texts: string[]): Promise<void>;
  /** The SSH host keys that the environment has seen, on any agent. */
  hostKeys: HostKey[];
  /** A key that the environment already has for a host and type is kept. */
  addHostKeys(keys: HostKey[]): Promise<void>;
  /**
   * Appends to the run's task list, which users can read while it goes on. Secrets are masked on the way.
   * Those that `mayWait` go with the next ones, or with the run's result.
   */
  addTasks(tasks: TaskResult[], mayWait?: boolean): Promise<void>;
}
