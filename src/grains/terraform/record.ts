import type { Json } from '../../json.ts';
import type { Run } from '../sdk/run.ts';
import type { Location } from './location.ts';

/** What a grain's deploys resolved to. It is stored data. */
export interface Deployment {
  /** The program's file name, and the kind and version for which it was chosen. */
  binary?: { name: string; wanted: string };
  /** The lock file that `init` left. */
  lock?: string;
  /** The modules that `init` downloaded, as a gzipped tar file in base64. */
  modules?: string;
  /** Where the state is, unless Grainyard keeps it. */
  backend?: Location & {
    lineage?: string;
    /** The last apply ended with no resource in the state, so nothing is lost by using another. */
    isEmpty?: boolean;
  };
  /** The resources that the backend's state had before the grain's first apply. */
  adopted?: string[];
  /** Terraform could not write its last state, and no whole copy of it was rescued. */
  isStateLost?: true;
}

export interface Recorder {
  readonly current: Deployment;
  save(changes: Deployment): Promise<void>;
}

export function openRecord(run: Run): Recorder {
  let current = (run.deployment ?? {}) as Deployment;
  return {
    get current() {
      return current;
    },
    async save(changes) {
      const next = { ...current, ...changes };
      if (JSON.stringify(next) !== JSON.stringify(current)) await run.saveDeployment(next as Json);
      current = next;
    },
  };
}
