import { type Environment, type Grain, isSettled, watchEnvironment } from '../../client/index.ts';
import { patiently } from '../session/patience.ts';
import type { Target } from '../session/session.ts';
import { type Board, createBoard } from '../terminal/board.ts';
import { aside } from '../terminal/screen.ts';
import { plainLine } from '../terminal/text.ts';
import { type Asking, createAsker } from './approvals.ts';
import { grainsOf, isBusy, paintState, timeOf } from './grains.ts';

interface Following extends Asking {
  /** As it was before the request, whose states are no news. */
  before?: Environment;
}

/** Shows each grain's progress and asks for approvals, until the environment can go no further. */
export async function followProgress(target: Target, following: Following): Promise<Environment> {
  const { before, signal } = following;
  const board = createBoard();
  const shown = new Map(before && grainsOf(before).map((grain) => [grain.path, newsOf(grain)]));
  const askNewApprovals = createAsker(target, board, following);

  try {
    const options = { ...patiently(board.say), signal };
    for await (const environment of watchEnvironment(target.client, target.path, options)) {
      showChanges(board, grainsOf(environment), shown);
      if (environment.details.computed_status === 'Awaiting' && (await askNewApprovals())) continue;
      if (isAtRest(environment)) return environment;
    }
    throw new Error('The environment has ended without settling.');
  } finally {
    board.clear();
  }
}

/** While one grain awaits an approval, others may still be at work. */
export function isAtRest(environment: Environment): boolean {
  const status = environment.details.computed_status;
  return isSettled(status) && !(status === 'Awaiting' && grainsOf(environment).some(isBusy));
}

function showChanges(board: Board, grains: Grain[], shown: Map<string, string>): void {
  const width = Math.max(...grains.map(({ path }) => plainLine(path).length));
  const describe = (grain: Grain, mark = ' '): string => {
    const time = aside.fancy || !isBusy(grain) ? timeOf(grain) : '';
    const notes = [time, grain.waiting && plainLine(grain.waiting.message)].filter(Boolean).join('  ');
    const state = paintState(aside, grain.state.current_state);
    return `${mark} ${plainLine(grain.path).padEnd(width)}  ${state}${notes && `  ${aside.paint('dim', notes)}`}`;
  };
  const busy = grains.filter(isBusy);
  const resting = grains.filter((grain) => !grain.grains && !isBusy(grain));
  const nesting = grains.filter((grain) => grain.grains).reverse();
  // What has finished comes before what that has let start.
  for (const grain of [...resting, ...nesting, ...(aside.fancy ? [] : busy)]) {
    const isNews = shown.get(grain.path) !== newsOf(grain) && grain.state.current_state !== 'Pending';
    if (isNews) board.say(describe(grain));
  }
  // Of all waits, this one never ends by itself.
  const stuck = busy.find(
    (grain) => grain.waiting?.code === 'tool_missing' && shown.get(grain.path) !== newsOf(grain),
  );
  if (stuck?.waiting?.hint) board.say(`  hint: ${plainLine(stuck.waiting.hint)}`);
  for (const grain of grains) shown.set(grain.path, newsOf(grain));
  const pending = grains.filter(({ state }) => state.current_state === 'Pending').length;
  board.show((spinner) => [
    ...busy.map((grain) => describe(grain, aside.paint('cyan', spinner))),
    ...(pending > 0 ? [aside.paint('dim', `  ${String(pending)} more to come`)] : []),
  ]);
}

/** A retry can end in the state that it began from, but with another run. */
function newsOf(grain: Grain): string {
  const { state, waiting } = grain;
  return [
    state.current_state,
    waiting?.code,
    ...state.stages.map(({ activities }) => activities[0]?.id),
  ].join();
}
