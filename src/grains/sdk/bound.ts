import type { Json } from '../../json.ts';
import type { Problem } from '../../problem.ts';
import type { NamedCredential } from '../../protocol/credentials.ts';
import type { Resource } from '../../protocol/messages.ts';

/** The environment that a workflow's run is bound to. It never leaves the server: a kind picks what its job needs. */
export interface BoundEnvironment {
  name: string;
  /** Those that have been deployed and not destroyed, in the blueprint's order. */
  grains: BoundGrain[];
  /** For the scope `env_resource`. */
  resource?: { grain: string; name: string };
  /** The workflow's `resource-types`. */
  resourceTypes: string[];
  /** The environment's. */
  secrets: string[];
  /** Whether the person who started or enabled the run may see them. */
  maySeeSecrets: boolean;
  /** The agent that has claimed the run. */
  agent: string;
}

export interface BoundGrain {
  path: string;
  kind: string;
  /** The agent of its last deploy. */
  agent?: string;
  /** As its kind saved it. */
  deployment?: Json;
  resources: Resource[];
  /** Those of its `authentication`. Throws a `Refusal` if one has been removed. */
  loadCredentials: () => Promise<NamedCredential[]>;
}

export interface BoundJob<Job> {
  job: Job;
  /** Offered after the run's own. With these, the run also trusts the environment's SSH host keys. */
  logins?: NamedCredential[];
  /** To be masked. */
  secrets?: string[];
  warnings?: Problem[];
}
