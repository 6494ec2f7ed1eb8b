import { type OperationDetail, type Run, waitForOperation, watchEnvironment } from '../../client/index.ts';
import { retry } from '../../client/reconnect.ts';
import { type Asking, createAsker } from '../progress/approvals.ts';
import { isAtRest } from '../progress/follow.ts';
import { patiently } from '../session/patience.ts';
import type { Target } from '../session/session.ts';
import { type Board, createBoard } from '../terminal/board.ts';
import { aside, type Colour } from '../terminal/screen.ts';
import { plainLine } from '../terminal/text.ts';
import { formatSpan } from '../terminal/time.ts';
import { KIND_NAMES } from './format.ts';
import { isMoving, isOpen, listOpen, listRuns, readOperation } from './read.ts';

const PHASES: Record<Run['phase'], [during: string, after: string]> = {
  plan: ['Planning', 'Planned'],
  deploy: ['Deploying', 'Deployed'],
  destroy: ['Terminating', 'Terminated'],
  preview: ['Previewing', 'Previewed'],
  drift_check: ['Checking', 'Checked'],
  action: ['Running', 'Done'],
};

/**
 * Shows one operation's runs and asks for its approvals, until it has finished or needs someone else. That includes
 * waiting behind an operation which awaits an approval.
 */
export async function followOperation(target: Target, id: string, asking: Asking): Promise<OperationDetail> {
  const board = createBoard();
  const options = { ...patiently(board.say), signal: asking.signal };
  const askNewApprovals = createAsker(target, board, asking, id);
  const shown = new Map<string, string>();
  let hasSaidWhy = false;
  try {
    for await (const environment of watchEnvironment(target.client, target.path, options)) {
      const operation = await retry(() => readOperation(target, id), options);
      const runs = await retry(() => listRuns(target, id), options);
      showRuns(board, operation, runs, shown);
      if (!isOpen(operation)) return operation;
      if (operation.status === 'awaiting' && !(await askNewApprovals()) && !runs.some(isMoving))
        return operation;
      if (operation.status !== 'queued') continue;
      if (environment.details.computed_status === 'Awaiting' && isAtRest(environment)) return operation;
      hasSaidWhy ||= await retry(() => explainQueue(target, board, id), options);
    }
    return await waitForOperation(target.client, { ...target.path, operation: id }, options);
  } finally {
    board.clear();
  }
}

/** False if no other operation has started. */
async function explainQueue(target: Target, board: Board, id: string): Promise<boolean> {
  const ahead = (await listOpen(target)).find((other) => other.id !== id && other.started_at !== null);
  if (ahead) board.say(plainLine(`Waiting for the ${KIND_NAMES[ahead.kind]} that ${ahead.actor} asked for.`));
  return ahead !== undefined;
}

function showRuns(board: Board, { grains }: OperationDetail, runs: Run[], shown: Map<string, string>): void {
  const width = Math.max(...grains.map(({ path }) => plainLine(path).length));
  const describe = (run: Run, mark = ' '): string => {
    const { started_at: start, finished_at: end, waiting } = run;
    const time = start && (aside.fancy || end) && formatSpan(start, end);
    const notes = [time, waiting && plainLine(waiting.message)].filter(Boolean).join('  ');
    const state = aside.paint(...stateOf(run));
    return `${mark} ${plainLine(run.grain).padEnd(width)}  ${state}${notes && `  ${aside.paint('dim', notes)}`}`;
  };
  for (const run of runs) {
    const news = [...stateOf(run), run.waiting?.code].join();
    if (shown.get(run.id) === news) continue;
    shown.set(run.id, news);
    if (!(aside.fancy && isMoving(run))) board.say(describe(run));
    if (run.waiting?.code === 'tool_missing') board.say(`  hint: ${plainLine(run.waiting.hint ?? '')}`);
  }
  board.show((spinner) => runs.filter(isMoving).map((run) => describe(run, aside.paint('cyan', spinner))));
}

function stateOf(run: Run): [Colour, string] {
  const [during, after] = PHASES[run.phase];
  if (isMoving(run)) return ['cyan', during];
  if (run.status === 'succeeded') return ['green', after];
  return run.status === 'cancelled' ? ['yellow', 'Cancelled'] : ['red', 'Failed'];
}
