import {
  ApiError,
  type Environment,
  followLog,
  type Grain,
  type Problem,
  unwrap,
} from '../../client/index.ts';
import { retry } from '../../client/reconnect.ts';
import { asText, parseJson } from '../../json-text.ts';
import type { Json, JsonObject } from '../../json.ts';
import type { Options } from '../commands/options.ts';
import { PATIENCE_MS } from '../session/patience.ts';
import { commandFor, type Target } from '../session/session.ts';
import { formatProblem } from '../terminal/problems.ts';
import { aside, out, readLines } from '../terminal/screen.ts';
import { colouredLine, indent, plain, plainLine } from '../terminal/text.ts';
import { type Approval, formatApproval, listPending } from './approvals.ts';
import { grainsOf, hasFailed, latestRunOf, paintState } from './grains.ts';

const TAIL_LINES = 20;
const MOST_TAILS = 5;

/** What `--json` prints of an environment. */
export interface Outcome {
  id: string;
  name: string;
  blueprint: string;
  status: Environment['details']['computed_status'];
  protected: boolean;
  drift: Environment['details']['state']['drift']['deployment'];
  grains: { path: string; kind: string; status: string; drift: Grain['state']['drift']['deployment'] }[];
  outputs: Record<string, unknown>;
  errors: Problem[];
  warnings: Problem[];
  approvals: Approval[];
}

export function readEnvironment({ client, path }: Target): Promise<Environment> {
  return unwrap(client.GET('/api/spaces/{space}/environments/{id}', { params: { path } }));
}

export async function readOutputs(
  { client, path }: Target,
  reveal?: boolean,
): Promise<Record<string, unknown>> {
  const params = { path, query: { reveal } };
  const text = await unwrap(
    client.GET('/api/spaces/{space}/environments/{id}/outputs', { params, parseAs: 'text' }),
  );
  return parseJson(text) as JsonObject;
}

export async function readOutcome(
  target: Target,
  environment: Environment,
  { reveal, local }: Options,
): Promise<Outcome> {
  const { id, computed_status: status, definition, state } = environment.details;
  return {
    id,
    name: definition.metadata.name,
    blueprint: definition.metadata.blueprint_name,
    status,
    protected: environment.termination_protection_enabled,
    drift: state.drift.deployment,
    grains: grainsOf(environment).map(({ path, kind, state }) => ({
      path,
      kind,
      status: state.current_state,
      drift: state.drift.deployment,
    })),
    outputs: await readOutputs(target, reveal).catch(noneYet),
    errors: state.errors,
    // Locally there is one agent, whatever the blueprint calls it.
    warnings: state.warnings.filter(({ code }) => !(local && code === 'fallback_agent')),
    approvals: status === 'Awaiting' ? await listPending(target) : [],
  };
}

function noneYet(error: unknown): Record<string, unknown> {
  if (error instanceof ApiError && error.status === 409) return {};
  throw error;
}

/** Tells how a wait has turned out: what failed and why, what is awaited, and the outputs. */
export async function showOutcome(
  target: Target,
  environment: Environment,
  options: Options,
): Promise<Outcome> {
  // A stopping server closes just as its last run ends.
  const outcome = await retry(() => readOutcome(target, environment, options), { patienceMs: PATIENCE_MS });
  const { id, name, status, outputs, errors, warnings, approvals } = outcome;
  const isTeardown = /^(Terminating|Ended|Force)/.test(status);
  for (const warning of warnings)
    if (!isTeardown || isLeftBehind(warning)) aside.say(formatProblem(aside, 'warning', warning));
  if (status !== 'Ended') for (const error of errors) aside.say(`\n${formatProblem(aside, 'error', error)}`);
  const failed = grainsOf(environment)
    .filter(hasFailed)
    .flatMap((grain) => {
      const run = latestRunOf(grain);
      return run?.status === 'Error' ? [{ id: run.id, grain: grain.path }] : [];
    });
  await showTails(target, failed, options);
  for (const approval of approvals) aside.say(`\n${formatApproval(aside, approval)}`);
  aside.say(`\n${aside.paint('bold', plainLine(name))} is ${paintState(aside, status)}.`);
  if (approvals.length > 0 && !options.rm)
    aside.say(plainLine(`To go on: ${commandFor('approve', [id], options)}`));
  if (!options.json && (status.startsWith('Active') || status === 'Success')) printOutputs(outputs);
  return outcome;
}

/** Such a warning still matters after a teardown, because it names what was not removed. */
export function isLeftBehind({ code }: Problem): boolean {
  return ['left_in_former_cluster', 'object_kept', 'release_not_owned'].includes(code);
}

/** The last lines of failed runs. `flags` are for the command that prints the rest. */
export async function showTails(
  target: Target,
  runs: { id: string; grain: string }[],
  options: Options,
  flags: string[] = [],
): Promise<void> {
  for (const { id, grain } of runs.slice(0, MOST_TAILS)) {
    const tail = await readTail(target, id);
    if (tail.length === 0) continue;
    aside.say(`\nThe end of the log of ${aside.paint('bold', plainLine(grain))}:`);
    aside.say(indent(tail.map(aside.fancy ? colouredLine : plain).join('\n'), aside.paint('dim', '  | ')));
    const command = commandFor('logs', [target.path.id, grain, ...flags], options);
    if (!options.rm) aside.say(plainLine(`All of it: ${command}`));
  }
}

export function printOutputs(outputs: Record<string, unknown>, prefix = ''): void {
  for (const [name, value] of Object.entries(outputs)) {
    const text = plain(asText(value as Json)).trimEnd();
    out.say(
      `${out.paint('bold', plainLine(prefix + name))}:${text.includes('\n') ? `\n${indent(text)}` : ` ${text}`}`,
    );
  }
}

async function readTail({ client, path }: Target, run: string): Promise<string[]> {
  let tail: string[] = [];
  for await (const lines of readLines(followLog(client, { ...path, run }, { patienceMs: PATIENCE_MS })))
    tail = [...tail, ...lines.filter((line) => line.trim())].slice(-TAIL_LINES);
  return tail;
}
