import { once } from 'node:events';
import { type Environment, followLog, type Run, watchEnvironment } from '../../client/index.ts';
import { retry } from '../../client/reconnect.ts';
import type { Options } from '../commands/options.ts';
import { isOpen, listOpen, listRuns, readOperation } from '../operations/read.ts';
import { PATIENCE_MS, patiently } from '../session/patience.ts';
import type { Target } from '../session/session.ts';
import { aside, readLines, type Screen } from '../terminal/screen.ts';
import { colouredLine, plain, plainLine, safeJson } from '../terminal/text.ts';
import { isAtRest } from './follow.ts';
import { grainsOf } from './grains.ts';

export type Print = (run: Run, chunks: AsyncIterable<Uint8Array>) => Promise<void>;

interface Selection {
  /** The wanted runs so far, oldest first. */
  list(environment: Environment): Promise<Run[]>;
  /** Whether no further run is to be expected. */
  isOver(environment: Environment): Promise<boolean>;
  /** Those of the wanted grains, which an update may add to. */
  paths: Set<string>;
}

const DEPLOYING: Run['phase'][] = ['plan', 'deploy', 'destroy'];

export function selectRuns(
  target: Target,
  grain: string | undefined,
  { all, operation, follow }: Options,
): Selection {
  const patience = { patienceMs: follow ? PATIENCE_MS : 0 };
  const isWanted = (path: string): boolean => grain === undefined || `${path}/`.startsWith(`${grain}/`);
  const paths = new Set<string>();
  return {
    paths,
    async list(environment) {
      const grains = grainsOf(environment).filter(({ path }) => isWanted(path));
      // A renamed grain's latest runs may have its former name. A removed grain has only its runs.
      const latest = new Set(
        grains.flatMap(({ state }) => state.stages.map(({ activities }) => activities[0]?.id)),
      );
      const runs = (await retry(() => listRuns(target, operation), patience))
        .filter((run) => isWanted(run.grain) || latest.has(run.id))
        .filter(({ phase }) => all === true || operation !== undefined || DEPLOYING.includes(phase));
      for (const { path } of grains) paths.add(path);
      for (const run of runs) paths.add(run.grain);
      return runs;
    },
    async isOver(environment) {
      if (isAtRest(environment) && environment.details.computed_status === 'Awaiting') return true;
      if (operation !== undefined)
        return !isOpen(await retry(() => readOperation(target, operation), patience));
      return isAtRest(environment) && !(all && (await retry(() => listOpen(target), patience)).length > 0);
    },
  };
}

/** Closed runs come one after another, and open ones side by side. */
export async function followAll(target: Target, selection: Selection, print: Print): Promise<void> {
  const { client, path } = target;
  const stop = new AbortController();
  const options = { ...patiently(aside.say), signal: stop.signal };
  const printing = new Map<string, Promise<void>>();
  const fail = (error: unknown): void => {
    stop.abort(error);
  };
  try {
    for await (const environment of watchEnvironment(client, path, options)) {
      // Asked first, so that the list has the last run.
      const isOver = await selection.isOver(environment);
      for (const run of await selection.list(environment)) {
        if (printing.has(run.id) || run.status === 'queued') continue;
        const chunks = followLog(client, { ...path, run: run.id }, { ...options, onConnection: undefined });
        printing.set(run.id, print(run, chunks).catch(fail));
        if (run.status !== 'running') await printing.get(run.id);
      }
      if (isOver) break;
    }
    await Promise.all(printing.values());
    stop.signal.throwIfAborted();
  } finally {
    stop.abort();
  }
}

export function createPrinter(screen: Screen, paths: Set<string>, json?: boolean): Print {
  return async ({ id, grain, phase, attempt }, chunks) => {
    const width = Math.max(...[...paths].map((path) => plainLine(path).length));
    const prefix = paths.size > 1 ? screen.paint('cyan', `${plainLine(grain).padEnd(width)} | `) : '';
    const format = (line: string): string =>
      json
        ? safeJson({ grain, run: id, phase, attempt, line: plain(line) })
        : prefix + (screen.fancy ? colouredLine(line) : plain(line));
    if (!json) screen.say(prefix + screen.paint('dim', `--- ${phase}, attempt ${String(attempt)}`));
    for await (const lines of readLines(chunks)) {
      screen.say(lines.map(format).join('\n'));
      if (process.stdout.writableNeedDrain) await once(process.stdout.setMaxListeners(0), 'drain');
    }
  };
}
