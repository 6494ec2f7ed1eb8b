import { once } from 'node:events';
import { listNames } from '../../blueprint/suggest.ts';
import { followLog, type Run, unwrap, watchEnvironment } from '../../client/index.ts';
import { retry } from '../../client/reconnect.ts';
import { Refusal } from '../../problem.ts';
import { isAtRest, patiently } from '../progress/follow.ts';
import { grainsOf } from '../progress/grains.ts';
import { readEnvironment } from '../progress/outcome.ts';
import { withEnvironment } from '../session/open.ts';
import type { Target } from '../session/session.ts';
import { aside, out, readLines } from '../terminal/screen.ts';
import { colouredLine, plain, plainLine, safeJson } from '../terminal/text.ts';
import { type Action, EXIT } from './options.ts';

type Print = (run: Run, chunks: AsyncIterable<Uint8Array>) => Promise<void>;

export const act: Action = ([idOrName = '', grain], options) =>
  withEnvironment(idOrName, options, options.follow ? 'execute' : 'read', async (target) => {
    const paths = grainsOf(await readEnvironment(target)).map(({ path }) => path);
    if (grain !== undefined && !paths.includes(grain)) throw noGrain(grain, paths);
    const wanted = paths.filter((path) => grain === undefined || `${path}/`.startsWith(`${grain}/`));
    const print = createPrinter(wanted, options.json);
    await (options.follow ? followAll : printAll)(target, wanted, print);
    return EXIT.ok;
  });

async function printAll(target: Target, grains: string[], print: Print): Promise<void> {
  for (const run of await listRuns(target, grains)) {
    const { response } = await target.client.GET('/api/spaces/{space}/environments/{id}/runs/{run}/log', {
      params: { path: { ...target.path, run: run.id } },
      parseAs: 'stream',
    });
    if (response.body) await print(run, response.body);
  }
}

/** Closed runs come one after another, and open ones side by side. */
async function followAll(target: Target, grains: string[], print: Print): Promise<void> {
  const { client, path } = target;
  const stop = new AbortController();
  const options = { ...patiently(aside.say), signal: stop.signal };
  const printing = new Map<string, Promise<void>>();
  const fail = (error: unknown): void => {
    stop.abort(error);
  };
  try {
    for await (const environment of watchEnvironment(client, path, options)) {
      for (const run of await retry(() => listRuns(target, grains), options)) {
        if (printing.has(run.id) || run.status === 'queued') continue;
        const chunks = followLog(client, { ...path, run: run.id }, { ...options, onConnection: undefined });
        printing.set(run.id, print(run, chunks).catch(fail));
        if (run.status !== 'running') await printing.get(run.id);
      }
      if (isAtRest(environment)) break;
    }
    await Promise.all(printing.values());
    stop.signal.throwIfAborted();
  } finally {
    stop.abort();
  }
}

async function listRuns({ client, path }: Target, grains: string[]): Promise<Run[]> {
  const { runs } = await unwrap(
    client.GET('/api/spaces/{space}/environments/{id}/runs', { params: { path } }),
  );
  return runs.filter(({ grain }) => grains.includes(grain));
}

function createPrinter(grains: string[], json?: boolean): Print {
  const width = Math.max(...grains.map((grain) => plainLine(grain).length));
  return async ({ id, grain, phase, attempt }, chunks) => {
    const prefix = grains.length > 1 ? out.paint('cyan', `${plainLine(grain).padEnd(width)} | `) : '';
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
