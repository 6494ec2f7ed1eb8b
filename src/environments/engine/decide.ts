import type { EnvironmentStatus, GrainStatus } from '../../db/generated/enums.ts';
import type { Phase } from '../../grains/sdk/kind.ts';

/** The environment's stored counters, which spare a decision from reading the whole graph. */
export interface Progress {
  status: EnvironmentStatus;
  busy: number;
  failed: number;
}

export interface GrainNode {
  path: string;
  status: GrainStatus;
  dependsOn: string[];
  dependents: string[];
  waitingFor: number;
  started: boolean;
}

export type Graph = ReadonlyMap<string, GrainNode>;

export interface Finished {
  type: 'finished';
  path: string;
  result: 'succeeded' | 'failed' | 'cancelled';
  /** Teardown must come by this grain: it may have had effects, or later grains may. */
  started: boolean;
}

/**
 * How far a grain has come. `begin` is before its condition and approvals, `run` after them. A plan that was made
 * goes to `review`, and once approved to `apply`.
 */
export type Step =
  | { name: 'begin' }
  | { name: 'run'; /** Given for a retry. */ retriesLeft?: number }
  | { name: 'review'; runId: string; summary: string }
  | { name: 'apply'; runId: string; /** The plan run's. */ retriesLeft: number };

/** A grain that is being deployed or destroyed goes on to a further step. */
export interface Continue extends Pick<Finished, 'path' | 'started'> {
  type: 'continue';
  step: Step;
}

export interface Start {
  type: 'start';
  path: string;
  phase: Phase;
  step: Step;
}

/**
 * `rerun` starts the grains again, and after them all that depend on them; one that renders as it did before then
 * finishes at once. `abandon` ends an environment without tearing it down.
 */
export type Event =
  | { type: 'launch' }
  | Finished
  | Continue
  | { type: 'rerun'; paths: string[] }
  | { type: 'end' }
  | { type: 'abandon'; status: 'ended' | 'force_ended' };

export type Change =
  | { type: 'progress'; progress: Progress }
  | { type: 'grain'; grain: GrainNode }
  | Start
  | { type: 'cancel_runs' };

/** What happens next in an environment. `graph` must hold the grains that `reach` names. */
export function decide(progress: Progress, graph: Graph, event: Event): Change[] {
  switch (event.type) {
    case 'launch':
      return proceed(
        progress,
        'deploy',
        [...graph.values()].filter((grain) => grain.waitingFor === 0),
      );
    case 'finished':
      return finish(progress, graph, event);
    case 'continue':
      return carryOn(progress, graph, event);
    case 'rerun':
      return rerun(graph, event.paths);
    case 'end':
      return end(progress, graph);
    case 'abandon':
      if (hasEnded(progress.status)) return [];
      return [{ type: 'progress', progress: { ...progress, status: event.status } }, { type: 'cancel_runs' }];
  }
}

/** Which grains a decision reads: all, or one grain and its neighbours on one side, less those neighbours' edges. */
export function reach(
  progress: Progress,
  event: Event,
): 'all' | { path: string; side: 'dependsOn' | 'dependents' } {
  if (!('path' in event) || (progress.status === 'cancelling' && progress.busy === 1)) return 'all';
  return { path: event.path, side: progress.status === 'terminating' ? 'dependsOn' : 'dependents' };
}

export function hasEnded(status: EnvironmentStatus): boolean {
  return status === 'ended' || status === 'force_ended';
}

/** Its runs are being stopped, and what they would have led to no longer counts. */
export function isEnding(status: EnvironmentStatus): boolean {
  return status === 'cancelling' || hasEnded(status);
}

/** Nothing more will happen until someone asks. */
export function hasSettled(status: EnvironmentStatus): boolean {
  return (
    status !== 'launching' && status !== 'updating' && status !== 'cancelling' && status !== 'terminating'
  );
}

export function hasFailed({ status }: Pick<GrainNode, 'status'>): boolean {
  return status === 'failed' || status === 'cancelled';
}

export function grainAt(graph: Graph, path: string): GrainNode {
  const grain = graph.get(path);
  if (!grain) throw new Error(`The grain "${path}" was not loaded.`);
  return grain;
}

function finish(before: Progress, graph: Graph, event: Finished): Change[] {
  const was = grainAt(graph, event.path);
  const phase = phaseOf(was);
  const succeeded = event.result === 'succeeded';
  const grain = { ...was, status: STATUS_AFTER[phase][event.result], started: was.started || event.started };
  const progress = { ...before, busy: before.busy - 1, failed: before.failed + (succeeded ? 0 : 1) };
  const closed: Change = { type: 'grain', grain };

  if (progress.status === 'cancelling' && progress.busy === 0) {
    return [closed, ...tearDown(new Map(graph).set(grain.path, grain))];
  }
  if (isEnding(progress.status)) {
    return [closed, { type: 'progress', progress }];
  }
  const next = succeeded ? (phase === 'deploy' ? grain.dependents : grain.dependsOn) : [];
  const released = next
    .map((path) => grainAt(graph, path))
    .map((n) => ({ ...n, waitingFor: n.waitingFor - 1 }));
  return [closed, ...proceed(progress, phase, released)];
}

function carryOn(progress: Progress, graph: Graph, { path, started, step }: Continue): Change[] {
  if (isEnding(progress.status)) {
    return finish(progress, graph, { type: 'finished', path, result: 'cancelled', started });
  }
  const was = grainAt(graph, path);
  return [
    { type: 'grain', grain: { ...was, started: was.started || started } },
    { type: 'start', path, phase: phaseOf(was), step },
  ];
}

function phaseOf({ status }: GrainNode): Phase {
  return status === 'destroying' ? 'destroy' : 'deploy';
}

const STATUS_AFTER = {
  deploy: { succeeded: 'deployed', failed: 'failed', cancelled: 'cancelled' },
  destroy: { succeeded: 'destroyed', failed: 'destroy_failed', cancelled: 'destroy_failed' },
} as const;

function rerun(graph: Graph, paths: string[]): Change[] {
  const reached = new Set(paths);
  // A Set's iterator also visits what is added on the way.
  for (const path of reached) for (const dependent of grainAt(graph, path).dependents) reached.add(dependent);
  const isOutstanding = (path: string): boolean =>
    reached.has(path) || grainAt(graph, path).status !== 'deployed';
  const grains = [...graph.values()];
  const failed = grains.filter((grain) => !reached.has(grain.path) && hasFailed(grain)).length;
  return proceed(
    { status: 'updating', busy: 0, failed },
    'deploy',
    grains
      .filter(({ path }) => reached.has(path))
      .map((grain) => ({
        ...grain,
        status: 'pending',
        waitingFor: grain.dependsOn.filter(isOutstanding).length,
      })),
  );
}

function end(progress: Progress, graph: Graph): Change[] {
  switch (progress.status) {
    case 'launching':
    case 'updating':
      return [{ type: 'progress', progress: { ...progress, status: 'cancelling' } }, { type: 'cancel_runs' }];
    case 'active':
    case 'active_with_error':
    case 'terminating_failed':
      return tearDown(graph);
    case 'cancelling':
    case 'terminating':
    case 'ended':
    case 'force_ended':
      return [];
  }
}

/** Turns the graph round: each grain that may have left something behind now waits for its dependents. */
function tearDown(graph: Graph): Change[] {
  const remains = (grain: GrainNode): boolean => grain.started && grain.status !== 'destroyed';
  const grains = [...graph.values()];
  const dropped = grains.filter((grain) => !grain.started && grain.status === 'pending');
  const remaining = grains.filter(remains).map((grain) => ({
    ...grain,
    waitingFor: grain.dependents.filter((path) => remains(grainAt(graph, path))).length,
  }));
  return [
    ...dropped.map((grain): Change => ({ type: 'grain', grain: { ...grain, status: 'dropped' } })),
    ...proceed({ status: 'terminating', busy: 0, failed: 0 }, 'destroy', remaining),
  ];
}

/** Stores the grains, starts those that wait for nothing, and settles the environment when nothing is left to do. */
function proceed(before: Progress, phase: Phase, grains: GrainNode[]): Change[] {
  const ready = grains.filter((grain) => grain.waitingFor === 0);
  const working = phase === 'deploy' ? 'deploying' : 'destroying';
  const busy = before.busy + ready.length;
  const status = busy > 0 ? before.status : SETTLED[phase][before.failed > 0 ? 'badly' : 'well'];
  return [
    ...grains.map((grain): Change => ({
      type: 'grain',
      grain: grain.waitingFor === 0 ? { ...grain, status: working } : grain,
    })),
    ...ready.map(({ path }): Change => ({ type: 'start', path, phase, step: { name: 'begin' } })),
    { type: 'progress', progress: { status, busy, failed: before.failed } },
  ];
}

const SETTLED = {
  deploy: { well: 'active', badly: 'active_with_error' },
  destroy: { well: 'ended', badly: 'terminating_failed' },
} as const;
