import { listNames } from '../../blueprint/suggest.ts';
import type { Run } from '../../client/index.ts';
import { Refusal } from '../../problem.ts';
import { readOperation } from '../operations/read.ts';
import { grainsOf } from '../progress/grains.ts';
import { createPrinter, followAll, type Print, selectRuns } from '../progress/logs.ts';
import { readEnvironment } from '../progress/outcome.ts';
import { withEnvironment } from '../session/open.ts';
import type { Target } from '../session/session.ts';
import { out } from '../terminal/screen.ts';
import { type Action, EXIT } from './options.ts';

export const act: Action = ([idOrName = '', grain], options) =>
  withEnvironment(idOrName, options, options.follow ? 'execute' : 'read', async (target) => {
    const environment = await readEnvironment(target);
    if (options.operation !== undefined) await readOperation(target, options.operation);
    const selection = selectRuns(target, grain, options);
    const runs = await selection.list(environment);
    const paths = grainsOf(environment).map(({ path }) => path);
    if (grain !== undefined && selection.paths.size === 0) throw noGrain(grain, paths);
    const print = createPrinter(out, selection.paths, options.json);
    await (options.follow ? followAll(target, selection, print) : printAll(target, runs, print));
    return EXIT.ok;
  });

async function printAll(target: Target, runs: Run[], print: Print): Promise<void> {
  for (const run of runs) {
    const { response } = await target.client.GET('/api/spaces/{space}/environments/{id}/runs/{run}/log', {
      params: { path: { ...target.path, run: run.id } },
      parseAs: 'stream',
    });
    if (response.body) await print(run, response.body);
  }
}

function noGrain(grain: string, paths: string[]): Refusal {
  return new Refusal('not_found', {
    code: 'grain_not_found',
    message: `The environment has no grain "${grain}".`,
    hint: `Its grains: ${listNames(paths)}.`,
  });
}
