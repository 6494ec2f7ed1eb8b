import type { SourceSpec } from '../blueprint/fields.ts';
import type { KindSyntax } from '../blueprint/kind-syntax.ts';
import type { RenderedEntry } from '../blueprint/rendered.ts';
import type { Renderer } from '../blueprint/renderer.ts';
import type { Source } from '../blueprint/source.ts';
import type { JsonObject } from '../json.ts';
import type { Problem } from '../problem.ts';

export type Phase = 'deploy' | 'destroy';

/** A way to deploy and destroy a grain. `prepare` runs where the lifecycle does, `execute` on an agent. */
export interface GrainKind<Spec = unknown, Job = unknown> extends KindSyntax<Spec> {
  /** Every source that the phase needs, the main one first, so that each can be pinned to a commit. */
  sources(spec: Spec, phase: Phase): SourceSpec[];
  /** Pure. Undefined means that the phase has nothing to do. Throws a `Refusal` for a value it cannot pass safely. */
  prepare(spec: Spec, phase: Phase, render: Renderer): Prepared<Job> | undefined;
  execute(job: Job, workspace: Workspace): Promise<Outcome>;
}

export interface Prepared<Job> {
  /** Plain JSON: it is stored, and read back by the agent. */
  job: Job;
  /** What the API shows as the grain's inputs. */
  inputs: RenderedEntry[];
}

/** One run's place to work. It is removed when the run ends. */
export interface Workspace {
  /** An empty directory that is both `HOME` and the working directory of commands. */
  home: string;
  /** An empty directory for the kind's own files. */
  scratch: string;
  /** Gives the root of a fresh, writable copy of the source's repository; the same one each time it is asked. */
  checkout(source: Source): Promise<string>;
  /** Runs a supervised process with no terminal and no input. Its output goes to the run's log. */
  run(command: Command): Promise<{ exitCode: number }>;
  /** Adds a line of our own to the run's log. */
  say(line: string): void;
}

export interface Command {
  file: string;
  args: string[];
  /** Added to the allow-listed environment. */
  env: Record<string, string>;
}

export interface Outcome {
  /** Absent on success. */
  error?: Problem;
  exitCode?: number;
  /** Kept even when the run failed, because destroy may need them. */
  outputs: JsonObject;
  warnings: Problem[];
}
