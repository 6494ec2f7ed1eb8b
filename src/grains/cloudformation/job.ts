import type { Source } from '../../blueprint/source.ts';

export interface CloudFormationJob {
  env: Record<string, string>;
  /** Absent for a teardown, which goes by the grain's record alone. */
  stack?: StackJob;
}

export interface StackJob {
  template: { source: Source } | { url: string };
  /** Absent, the credential's region holds. */
  region?: string;
  namePrefix: string;
  isTagged: boolean;
  parameters: [name: string, value: string][];
  storage?: { bucket: string; region?: string; keyPrefix: string };
}
