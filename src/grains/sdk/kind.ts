import type { Entry, SourceSpec } from '../../blueprint/fields.ts';
import type { KindSyntax } from '../../blueprint/kind-syntax.ts';
import type { RenderedEntry } from '../../blueprint/rendered.ts';
import type { Renderer } from '../../blueprint/renderer.ts';
import { type Json, type JsonObject } from '../../json.ts';
import type { Problem } from '../../problem.ts';
import type { Change, Resource, RunResult, TaskResult } from '../../protocol/messages.ts';
import type { BoundEnvironment, BoundJob } from './bound.ts';
import type { Asset, CommitFiles } from './discovery.ts';
import type { Run } from './run.ts';
import type { Tool } from './tool.ts';

/** A grain is deployed and destroyed either by an agent or through the grains of another blueprint. */
export type Kind = GrainKind | NestingKind;

export type Phase = 'deploy' | 'destroy';

/** A way to deploy and destroy a grain. `prepare` runs where the lifecycle does, `execute` on an agent. */
export interface GrainKind<Spec = unknown, Job = unknown> extends KindSyntax<Spec>, Capabilities<Spec, Job> {
  /** Every source that the phase needs, the main one first, so that each can be pinned to a commit. */
  sources(spec: Spec, phase: Phase): SourceSpec[];
  /** Pure. Undefined means that the phase has nothing to do. Throws a `Refusal` for a value it cannot pass safely. */
  prepare(spec: Spec, phase: Phase, render: Renderer): Prepared<Job> | undefined;
  execute(job: Job, run: Run): Promise<Outcome>;
  /** An agent process takes this kind's runs when it has, on its PATH, one tool of each group. */
  tools: Tool[][];
  /** Such a job may find a tool that the agent does not see, so any process takes it. */
  setsPath(job: Job): boolean;
  /** How long its tool may take to end once it is told to, where that is longer than usual. */
  graceSeconds?: number;
}

/** What only some kinds can do. */
interface Capabilities<Spec, Job> {
  /** For a kind with no dry-run mode: the commands that the phase would run, as text for people. Pure. */
  listCommands?(spec: Spec, phase: Phase, render: Renderer): string[];
  actions?: {
    /** Of the named action, or of all. */
    sources(spec: Spec, name?: string): SourceSpec[];
    /** Like `prepare`. */
    prepare(spec: Spec, call: ActionCall, render: Renderer): Prepared<Job>;
    takesPlaybook?: true;
  };
  /** A deploy reads only the files that its sources name, and not the rest of their repositories. */
  readsOnlyItsSources?: true;
  /** Finds what this kind can deploy in a commit. A file that it cannot make sense of is passed over. */
  discover?(files: CommitFiles): AsyncIterable<Asset>;
  /** The newest whole state in the scratch directory of a run that could not save it, such as one whose agent died. */
  rescue?: (scratch: string) => Promise<string | undefined>;
  /** Pure. The record of a grain whose deploys saved none, from their tasks since the last deploy that succeeded. */
  inferDeployment?: (tasks: TaskResult[]) => Json;
  /** For a kind that calls `run.checkPolicies`. A teardown is never checked. */
  policies?: {
    package: 'torque.terraform_plan' | 'grainyard.ansible_hosts';
    /** Pure. The secrets that a document holds beyond the run's own, since a policy's reason may quote them. */
    secretsIn?: (document: Json) => string[];
    /** The server adds the space, the environment, the grain, the action and who asked to the document. */
    addsRunFacts?: true;
  };
  /** For a workflow's job that acts on the bound environment, as that is when the run is claimed. */
  binding?: {
    isNeeded(job: Job): boolean;
    /** Throws a `Refusal`, which fails the run before it executes. */
    complete(job: Job, bound: BoundEnvironment): BoundJob<Job> | Promise<BoundJob<Job>>;
  };
}

/** A declared action, or a playbook beside the grain's own that a developer names. */
export type ActionTarget = { name: string; playbook?: undefined } | { playbook: string; name?: undefined };

export type ActionCall = ActionTarget & { parameters: RenderedEntry[] };

export interface NestingKind<Spec = unknown> extends KindSyntax<Spec> {
  /** The blueprint whose grains take this one's place, and what it is given. */
  nest(spec: Spec): { source: SourceSpec; inputs: Entry[]; references: Entry[] };
  /** The files that a source's path may mean, in order. */
  candidates(path: string, grain: string): string[];
}

export interface Prepared<Job> {
  /** The job is first executed with the phase `plan`, and a person must approve the result. */
  review?: boolean;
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
  /** The outputs that the tool itself calls sensitive. */
  sensitiveOutputs?: string[];
  /** By name: the variables that each command exported, which are among `outputs` too, and its standard output. */
  commands?: Record<string, { outputs: JsonObject; output?: string }>;
  /** Of a `plan` run, or a deploy that a policy holds for an approval. People read `summary`; the deploy that they approve is handed `saved`. */
  plan?: RunResult['plan'];
  /** The job or its approved plan no longer holds, and nothing was changed. So the run is prepared anew. */
  stale?: boolean;
  /** The error is a policy's refusal, so the run is not retried. */
  isRefused?: boolean;
  /** The deploy was refused or left out before it could change anything, so teardown keeps the inputs of the one before. */
  changedNothing?: boolean;
  /** The run's options left out hosts or tasks, so some outputs may be missing. */
  isPartial?: boolean;
  /** Of a partial run: whether the limit left out all of its hosts. */
  isLeftOut?: boolean;
  /** What a dry run would change, or what a real run changed that its tasks do not tell. */
  changes?: Change[];
  /** For a dry run: the outputs that only a real one gives. */
  unknownOutputs?: string[] | 'all';
  /** For people, beside the changes. */
  note?: string;
  /** What the grain now consists of. The agent masks the run's secrets in them. */
  resources?: Resource[];
  warnings: Problem[];
}
