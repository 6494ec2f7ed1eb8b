import { ApiError, type OperationDetail, type Problem, type Run } from '../../client/index.ts';
import { retry } from '../../client/reconnect.ts';
import { withOwnHint } from '../commands/hints.ts';
import type { Options } from '../commands/options.ts';
import { formatApproval, isReview } from '../progress/approvals.ts';
import { paintState } from '../progress/grains.ts';
import {
  isLeftBehind,
  type Outcome,
  printOutputs,
  readEnvironment,
  readOutcome,
  showTails,
} from '../progress/outcome.ts';
import { PATIENCE_MS } from '../session/patience.ts';
import { commandFor, type Target } from '../session/session.ts';
import { formatProblem } from '../terminal/problems.ts';
import { aside, out } from '../terminal/screen.ts';
import { plainLine } from '../terminal/text.ts';
import { formatPreview, formatSteps, formatVerdict, KIND_NAMES } from './format.ts';
import { hasDrifted, isOpen, listRuns, readOperation } from './read.ts';

interface Result {
  operation: OperationDetail;
  environment: Outcome;
  runs: Run[];
}

/** Tells what an operation came to: what it found or changed, what failed and why, what is awaited, and the outputs. */
export async function showResult(
  target: Target,
  followed: OperationDetail,
  options: Options,
): Promise<Result> {
  const result = await retry(() => readResult(target, followed, options), { patienceMs: PATIENCE_MS });
  const { operation, environment, runs } = result;
  const { kind, status } = operation;
  const isChange = kind !== 'preview' && kind !== 'drift_check' && kind !== 'action';
  const isFinding = kind === 'preview' || kind === 'drift_check';
  // The steps of an update that ends at its review are those of its preview, which have been shown.
  const hasApplied = runs.some(({ phase }) => phase !== 'preview');

  if (isFinding && !options.json && operation.revision !== null)
    say(kind === 'preview' ? formatPreview(out, operation) : formatSteps(out, operation), out);
  else if (!isFinding && hasApplied && !isOpen(operation)) say(formatSteps(aside, operation));
  if (!environment.approvals.some(isReview))
    for (const error of operation.errors) say(formatProblem(aside, 'error', withOwnHint(error, options)));
  await showTails(target, findFailed(runs), options, ['--operation', operation.id]);
  if (isChange && status === 'succeeded')
    for (const warning of [...environment.warnings, ...warningsOfRemoved(result)])
      say(formatProblem(aside, 'warning', warning));
  if (isOpen(operation)) for (const approval of environment.approvals) say(formatApproval(aside, approval));

  say(conclude(result, isChange));
  for (const line of advise(result, options)) aside.say(plainLine(line));
  if (options.json) return result;
  if (kind === 'action') printActionOutputs(operation);
  if (isChange && status === 'succeeded') printOutputs(environment.outputs);
  return result;
}

/** Several grains may give an output of one name. */
export function printActionOutputs({ grains }: OperationDetail): void {
  const giving = grains.filter(({ outputs = {} }) => Object.keys(outputs).length > 0);
  for (const { path, outputs = {} } of giving) printOutputs(outputs, giving.length > 1 ? `${path}.` : '');
}

async function readResult(target: Target, followed: OperationDetail, options: Options): Promise<Result> {
  const environment = await readEnvironment(target);
  const read = async (reveal?: boolean): Promise<Result> => ({
    operation: reveal ? await readOperation(target, followed.id, reveal) : followed,
    environment: await readOutcome(target, environment, { ...options, reveal }),
    runs: await listRuns(target, followed.id),
  });
  return read(options.reveal).catch((error: unknown) => {
    // The operation has run by now, so the exit code must not say that it was refused.
    if (!(options.reveal && error instanceof ApiError && error.status === 403)) throw error;
    for (const problem of error.problems) say(formatProblem(aside, 'warning', problem));
    return read();
  });
}

/** The environment no longer has these grains, so it does not tell what their teardowns left behind. */
function warningsOfRemoved({ environment, runs }: Result): Problem[] {
  return runs
    .filter(
      ({ phase, grain }) => phase === 'destroy' && !environment.grains.some(({ path }) => path === grain),
    )
    .flatMap(({ grain, warnings }) =>
      warnings
        .filter(isLeftBehind)
        .map((each) => ({ ...each, message: `Grain "${grain}": ${each.message}` })),
    );
}

/** Each grain's last run, if that failed. */
function findFailed(runs: Run[]): Run[] {
  const last = new Map(runs.map((run) => [run.grain, run]));
  return [...last.values()].filter(({ status }) => ['failed', 'timed_out', 'interrupted'].includes(status));
}

function advise({ operation, environment }: Result, options: Options): string[] {
  const { kind, status } = operation;
  const { id } = environment;
  if (kind === 'update' && status === 'succeeded' && environment.status === 'Updating')
    return [
      `Another change has begun. For the outputs after it: ${commandFor('outputs', [id, '--wait'], options)}`,
    ];
  if (status === 'awaiting') return [`To go on: ${commandFor('approve', [id], options)}`];
  if (status === 'queued')
    return [`To follow it: ${commandFor('history', [id, operation.id, '--wait'], options)}`];
  return hasDrifted(operation) ? [`To repair the drift: ${commandFor('retry', [id], options)}`] : [];
}

function conclude({ operation, environment, runs }: Result, isChange: boolean): string {
  const { kind, status } = operation;
  const state = `${aside.paint('bold', plainLine(environment.name))} is ${paintState(aside, environment.status)}.`;
  if (status === 'awaiting') return state;
  if (status === 'queued') return `That holds up your ${KIND_NAMES[kind]}, which starts once it is decided.`;
  if (isChange) return `${formatVerdict(aside, operation)} ${state}`;
  if (kind !== 'drift_check' || status !== 'succeeded') return formatVerdict(aside, operation);
  if (hasDrifted(operation)) return `The check ${aside.paint('yellow', 'found drift')}.`;
  return runs.length > 0
    ? `The check found ${aside.paint('green', 'no drift')}.`
    : 'No grain can be checked.';
}

/** A paragraph. The blank line before it is no part of a command's result. */
function say(text: string, screen = aside): void {
  if (!text) return;
  aside.say('');
  screen.say(text);
}
