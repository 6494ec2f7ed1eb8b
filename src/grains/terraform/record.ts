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
  /** The remote module that Terragrunt downloaded: its address, its folder from the unit, and its files, packed as `modules` are. */
  download?: { source: string; path: string; files: string };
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
  /** For a run that applies nothing after all, so that teardown installs what the last apply did. */
  takeBack(): Promise<void>;
}

export function openRecord(run: Run): Recorder {
  const before = (run.deployment ?? {}) as Deployment;
  let current = before;

  async function replace(next: Deployment): Promise<void> {
    if (JSON.stringify(next) !== JSON.stringify(current)) await run.saveDeployment(next as Json);
    current = next;
  }

  return {
    get current() {
      return current;
    },
    save: (changes) => replace({ ...current, ...changes }),
    takeBack() {
      // The state may have moved to a backend by now, and teardown must find it there.
      const { backend, adopted } = current;
      const isEmpty = before.backend?.isEmpty;
      return replace({ ...before, ...(backend && { backend: { ...backend, isEmpty }, adopted }) });
    },
  };
}
