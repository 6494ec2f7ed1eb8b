import type { SourceSpec } from '../blueprint/fields.ts';
import type { KindSyntax } from '../blueprint/kind-syntax.ts';
import type { RenderedEntry } from '../blueprint/rendered.ts';
import type { Renderer } from '../blueprint/renderer.ts';
import type { JsonObject } from '../json.ts';
import type { Problem } from '../problem.ts';
import type { Asset, CommitFiles } from './discovery.ts';
import type { Run } from './run.ts';

export type Phase = 'deploy' | 'destroy';

/** A way to deploy and destroy a grain. `prepare` runs where the lifecycle does, `execute` on an agent. */
export interface GrainKind<Spec = unknown, Job = unknown> extends KindSyntax<Spec> {
  /** Every source that the phase needs, the main one first, so that each can be pinned to a commit. */
  sources(spec: Spec, phase: Phase): SourceSpec[];
  /** Pure. Undefined means that the phase has nothing to do. Throws a `Refusal` for a value it cannot pass safely. */
  prepare(spec: Spec, phase: Phase, render: Renderer): Prepared<Job> | undefined;
  execute(job: Job, run: Run): Promise<Outcome>;
  /** Finds what this kind can deploy in a commit. A file that it cannot make sense of is passed over. */
  discover?(files: CommitFiles): AsyncIterable<Asset>;
}

export interface Prepared<Job> {
  /** Plain JSON: it is stored, and read back by the agent. */
  job: Job;
  /** What the API shows as the grain's inputs. */
  inputs: RenderedEntry[];
}

export interface Outcome {
  /** Absent on success. */
  error?: Problem;
  exitCode?: number;
  /** Kept even when the run failed, because destroy may need them. */
  outputs: JsonObject;
  warnings: Problem[];
}
