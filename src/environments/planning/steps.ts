import { type GrainOutline, type NewStep, withDependents } from '../model/graph.ts';
import { hasFailed } from '../status.ts';

/** Deploys the grains, and after them all that depend on them. A step behind a failure that it leaves out never starts. */
export function deploySteps(grains: GrainOutline[], paths: string[], { forced = false } = {}): NewStep[] {
  const named = new Set(paths);
  const reached = withDependents(grains, paths);
  const done = new Set(
    grains
      .filter((grain) => grain.status === 'deployed' && !hasFailed(grain) && !reached.has(grain.path))
      .map(({ path }) => path),
  );
  return grains
    .filter(({ path }) => reached.has(path))
    .map(({ path, dependsOn, dependents }) => ({
      path,
      action: 'deploy',
      waitingFor: dependsOn.filter((other) => !done.has(other)).length,
      releases: dependents,
      forced: forced && named.has(path),
    }));
}

/** Turns the graph round: each grain that may have left something behind waits for its dependents. */
export function destroySteps(grains: GrainOutline[]): NewStep[] {
  const remaining = grains.filter(({ started, status }) => started && status !== 'destroyed');
  const paths = new Set(remaining.map(({ path }) => path));
  return remaining.map(({ path, dependsOn, dependents }) => ({
    path,
    action: 'destroy',
    waitingFor: dependents.filter((other) => paths.has(other)).length,
    releases: dependsOn.filter((other) => paths.has(other)),
  }));
}
