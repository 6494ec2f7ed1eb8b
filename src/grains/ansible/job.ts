import type { Source } from '../../blueprint/source.ts';
import type { JsonObject } from '../../json.ts';
import type { Script } from '../sdk/script-spec.ts';
import type { BoundHosts } from './workflow/access.ts';

export interface AnsibleJob {
  steps: Step[];
  /** For a teardown or an action: the deploy, or null if each step names its own inventory. */
  deploy?: Step | null;
  /** What a workflow's grain asks of the bound environment. An empty `hostsOf` means every grain. */
  wants?: { hostsOf: string[] } | 'resources';
  /** One of these is the answer, which is added when the run is claimed. */
  hosts?: BoundHosts;
  resources?: ResourceCall[];
}

/** A resource that a `built-in` grain's playbook runs for. */
export interface ResourceCall {
  grain: string;
  name: string;
  variables: JsonObject;
}

/** One call of `ansible-playbook`. */
export interface Step {
  source: Source;
  /** A path in the source's repository, to be run in place of the source's own. */
  playbook?: string;
  /** As plain data, for `GRAINYARD_INPUTS_FILE`. */
  inputs: JsonObject;
  /** The inputs again, with supplied text marked so that Ansible never evaluates it. */
  extraVars: JsonObject;
  inventory?: JsonObject;
  env: Record<string, string>;
  /** Each word is split where the author wrote `~`, to be joined with the run's home. */
  words: string[][];
  /** `pre-ansible-run`, in order. */
  scripts: Script[];
  /** A later step that names no inventory. */
  inherits?: true;
}
