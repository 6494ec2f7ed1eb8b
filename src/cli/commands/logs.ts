import { once } from 'node:events';
import { listNames } from '../../blueprint/suggest.ts';
import { type Environment, followLog, type Run, watchEnvironment } from '../../client/index.ts';
import { retry } from '../../client/reconnect.ts';
import { Refusal } from '../../problem.ts';
import { isOpen, listOpen, listRuns, readOperation } from '../operations/read.ts';
import { isAtRest } from '../progress/follow.ts';
import { grainsOf } from '../progress/grains.ts';
import { readEnvironment } from '../progress/outcome.ts';
import { withEnvironment } from '../session/open.ts';
import { PATIENCE_MS, patiently } from '../session/patience.ts';
import type { Target } from '../session/session.ts';
import { aside, out, readLines } from '../terminal/screen.ts';
import { colouredLine, plain, plainLine, safeJson } from '../terminal/text.ts';
import { type Action, EXIT, type Options } from './options.ts';

type Print = (run: Run, chunks: AsyncIterable<Uint8Array>) => Promise<void>;

interface Selection {
  /** The wanted runs so far, oldest first. */
  list(environment: Environment): Promise<Run[]>;
  /** Whether no further run is to be expected. */
  isOver(environment: Environment): Promise<boolean>;
  /** Those of the wanted grains, which an update may add to. */
  paths: Set<string>;
}

const DEPLOYING: Run['phase'][] = ['plan', 'deploy', 'destroy'];

export const act: Action = ([idOrName = '', grain], options) =>
  withEnvironment(idOrName, options, options.follow ? 'execute' : 'read', async (target) => {
    const environment = await readEnvironment(target);
    if (options.operation !== undefined) await readOperation(target, options.operation);
    const selection = select(target, grain, options);
    const runs = await selection.list(environment);
    const paths = grainsOf(environment).map(({ path }) => path);
    if (grain !== undefined && selection.paths.size === 0) throw noGrain(grain, paths);
    const print = createPrinter(selection.paths, options.json);
    await (options.follow ? followAll(target, selection, print) : printAll(target, runs, print));
    return EXIT.ok;
  });

function select(target: Target, grain: string | undefined, { all, operation, follow }: Options): Selection {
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

async function printAll(target: Target, runs: Run[], print: Print): Promise<void> {
  for (const run of runs) {
    const { response } = await target.client.GET('/api/spaces/{space}/environments/{id}/runs/{run}/log', {
      params: { path: { ...target.path, run: run.id } },
      parseAs: 'stream',
    });
    if (response.body) await print(run, response.body);
  }
}

/** Closed runs come one after another, and open ones side by side. */
async function followAll(target: Target, selection: Selection, print: Print): Promise<void> {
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

function createPrinter(paths: Set<string>, json?: boolean): Print {
  return async ({ id, grain, phase, attempt }, chunks) => {
    const width = Math.max(...[...paths].map((path) => plainLine(path).length));
    const prefix = paths.size > 1 ? out.paint('cyan', `${plainLine(grain).padEnd(width)} | `) : '';
    const format = (line: string): string =>
      json
        ? safeJson({ grain, run: id, phase, attempt, line: plain(line) })
        : prefix + (out.fancy ? colouredLine(line) : plain(line));
    if (!json) out.say(prefix + out.paint('dim', `--- ${phase}, attempt ${String(attempt)}`));
    for await (const lines of readLines(chunks)) {
      out.say(lines.map(format).join('\n'));
      if (process.stdout.writableNeedDrain) await once(process.stdout.setMaxListeners(0), 'drain');
    }
  };
}

function noGrain(grain: string, paths: string[]): Refusal {
  return new Refusal('not_found', {
    code: 'grain_not_found',
    message: `The environment has no grain "${grain}".`,
    hint: `Its grains: ${listNames(paths)}.`,
  });
}
