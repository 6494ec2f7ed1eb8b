import type { Environment, EnvironmentStatus, Grain } from '../../client/index.ts';
import { EXIT } from '../commands/options.ts';
import type { Colour, Screen } from '../terminal/screen.ts';
import { formatSeconds, formatSpan } from '../terminal/time.ts';

type State = EnvironmentStatus | Grain['state']['current_state'];

const COLOURS: Partial<Record<State, Colour>> = {
  Active: 'green',
  Deployed: 'green',
  Ended: 'green',
  Success: 'green',
  Terminated: 'green',
  'Active With Error': 'red',
  Failed: 'red',
  'Terminating Failed': 'red',
  Awaiting: 'yellow',
  Blocked: 'yellow',
  Cancelled: 'yellow',
  'Force Ended': 'yellow',
  'In Progress': 'cyan',
  Launching: 'cyan',
  Updating: 'cyan',
  Deploying: 'cyan',
  Terminating: 'cyan',
};

export function paintState({ paint }: Screen, state: State): string {
  return paint(COLOURS[state] ?? 'dim', state);
}

/** Each nested blueprint is followed by its own. */
export function grainsOf({ details }: Environment): Grain[] {
  const flatten = (grain: Grain): Grain[] => [grain, ...(grain.grains ?? []).flatMap(flatten)];
  return details.state.grains.flatMap(flatten);
}

export function isBusy({ state, grains }: Grain): boolean {
  return !grains && (state.current_state === 'Deploying' || state.current_state === 'Terminating');
}

export function hasFailed({ state }: Grain): boolean {
  return state.current_state === 'Failed' || state.current_state === 'Terminating Failed';
}

export function latestRunOf({
  state,
}: Grain): Grain['state']['stages'][number]['activities'][number] | undefined {
  const runs = state.stages.flatMap(({ activities }) => activities);
  const startOf = ({ execution, status }: (typeof runs)[number]): string =>
    execution.start ?? (status === 'Cancelled' ? '' : 'later');
  return runs.toSorted((a, b) => startOf(a).localeCompare(startOf(b))).at(-1);
}

/** How long its latest run took, or has taken so far. */
export function timeOf(grain: Grain): string {
  const run = latestRunOf(grain);
  const { start, duration } = run?.execution ?? {};
  const state = grain.state.current_state;
  // A grain with nothing to destroy has only its deploy to show.
  const isOfThisStep = state.startsWith('Terminat') === (run?.name === 'Destroy');
  if (!start || !isOfThisStep || ['Pending', 'Blocked', 'Awaiting'].includes(state)) return '';
  return duration ? formatSeconds(Number(duration.slice(2, -1))) : formatSpan(start);
}

export function exitCodeOf({ details: { computed_status: status } }: Environment): number {
  if (status === 'Awaiting') return EXIT.awaiting;
  return COLOURS[status] === 'red' ? EXIT.failed : EXIT.ok;
}
