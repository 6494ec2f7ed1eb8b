import type { Grain, Operation, Run, Schemas } from '../../client/index.ts';

type State = Grain['state']['current_state'];

const MOST_NAMED = 8;

export const DEPLOYING_PHASES: Run['phase'][] = ['plan', 'deploy', 'destroy'];

export function flatten(grains: Grain[]): Grain[] {
  return grains.flatMap((grain) => [grain, ...flatten(grain.grains ?? [])]);
}

export function leavesOf(grains: Grain[]): Grain[] {
  return flatten(grains).filter((grain) => !grain.grains);
}

export function isIn(grain: Grain, ...states: State[]): boolean {
  return states.includes(grain.state.current_state);
}

export function findFailed(grains: Grain[]): Grain | undefined {
  return leavesOf(grains).find((grain) => isIn(grain, 'Failed', 'Terminating Failed'));
}

/** The longest running grain, else the last that ran. */
export function findBusy(grains: Grain[], runs: Run[]): Grain | undefined {
  const leaves = leavesOf(grains);
  const run = runs.find(({ status }) => status === 'running') ?? runs.at(-1);
  return leaves.find(({ path }) => path === run?.grain) ?? leaves[0];
}

export function nameSome(grains: Grain[]): string {
  const names = grains
    .slice(0, MOST_NAMED)
    .map(({ path }) => path)
    .join(', ');
  return grains.length > MOST_NAMED ? `${names} and ${grains.length - MOST_NAMED} more` : names;
}

/** Why a grain has not started. */
export function explainWait(grain: Grain, all: Grain[]): string | undefined {
  if (grain.waiting) return grain.waiting.message;
  if (isIn(grain, 'Awaiting')) return 'Waits for an approval.';
  if (isIn(grain, 'Skipped')) return 'Its condition is false.';
  if (!isIn(grain, 'Pending', 'Blocked')) return undefined;
  const unmet = all.filter(
    (other) => grain.depends_on.includes(other.path) && !isIn(other, 'Deployed', 'Skipped'),
  );
  const names = nameSome(unmet);
  if (isIn(grain, 'Blocked'))
    return names ? `Blocked until ${names} can deploy.` : 'Blocked by a grain that failed.';
  return names ? `Waits for ${names}.` : 'Waits for its turn.';
}

export function isOpen({ status }: Run | Operation): boolean {
  return status === 'queued' || status === 'running' || status === 'awaiting';
}

/** Previews, drift checks and actions are not a grain's deploys. They show with their operation. */
export function isDeploying({ phase }: Run): boolean {
  return DEPLOYING_PHASES.includes(phase);
}

/** A run keeps the path that its grain had then. The grain's stages name its latest runs, whatever it is called now. */
export function underPresentPaths(runs: Run[], grains: Grain[]): Run[] {
  const paths = new Map(
    flatten(grains).flatMap(({ path, state }) =>
      state.stages.flatMap(({ activities }) => activities.map(({ id }) => [id, path] as const)),
    ),
  );
  return runs.map((run) => ({ ...run, grain: paths.get(run.id) ?? run.grain }));
}

export function driftOf({ state }: Grain): Schemas['GrainDrift'] {
  return state.drift.deployment;
}

/** The paths of the grains that have findings. */
export function listDrifted(grains: Grain[]): string[] {
  return leavesOf(grains)
    .filter((grain) => driftOf(grain).detected)
    .map(({ path }) => path);
}
