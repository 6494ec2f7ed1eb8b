import type { Run } from '../../../client/index.ts';

/** `queued`, `started` and `finished` are shares of the timeline's width. */
export interface PlacedRun {
  run: Run;
  queued: number;
  started: number;
  finished: number;
}

const LONGEST_GAP_MS = 1000;

/** Time in which nothing ran is cut short, or a day between deploy and destroy would leave only slivers. */
export function placeRuns(runs: Run[], now: number): PlacedRun[] {
  const inOrder = runs.toSorted((a, b) => a.queued_at.localeCompare(b.queued_at));
  let origin = Date.parse(inOrder[0]?.queued_at ?? '');
  let reached = origin;
  const placed = inOrder.map((run) => {
    const queued = Date.parse(run.queued_at);
    const end = run.finished_at ? Date.parse(run.finished_at) : now;
    const started = run.started_at ? Date.parse(run.started_at) : Math.max(queued, end);
    const finished = Math.max(started, end);
    origin += Math.max(0, queued - reached - LONGEST_GAP_MS);
    reached = Math.max(reached, finished);
    return { run, queued: queued - origin, started: started - origin, finished: finished - origin };
  });
  const width = Math.max(1, reached - origin);
  return placed.map(({ run, queued, started, finished }) => ({
    run,
    queued: queued / width,
    started: started / width,
    finished: finished / width,
  }));
}

export function lengthOf({ started_at, finished_at }: Run, now: number): number | undefined {
  return started_at ? (finished_at ? Date.parse(finished_at) : now) - Date.parse(started_at) : undefined;
}
