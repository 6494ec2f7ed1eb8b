import { unwrap } from '../../client/index.ts';
import { paintState } from '../progress/grains.ts';
import { withEnvironment } from '../session/open.ts';
import { openRemote } from '../session/remote.ts';
import { aside, out, printJson } from '../terminal/screen.ts';
import { printTable } from '../terminal/table.ts';
import { plainLine } from '../terminal/text.ts';
import { formatTime } from '../terminal/time.ts';
import { type Action, EXIT } from './options.ts';
import { readWholeNumber } from './values.ts';

export const act: Action = async ([workflow], options) => {
  const take = readWholeNumber('--count', options.count ?? '20');
  const bound =
    options.environment &&
    (await withEnvironment(options.environment, options, 'read', ({ path }) => Promise.resolve(path.id)));
  const { client, space } = await openRemote(options);
  const query = { workflow_name: workflow, repository_name: options.repository, environment_id: bound, take };
  const items = await unwrap(
    client.GET('/api/spaces/{space}/workflow_runs', { params: { path: { space }, query } }),
  );
  const runs = items.map(({ id, details, entity_metadata: target, workflow_run: run }) => ({
    id,
    workflow: details.definition.metadata.blueprint_name,
    status: details.computed_status,
    trigger: run?.event ?? run?.trigger ?? '',
    environment_id: target?.environment_id ?? null,
    resource_id: target?.resource_id ?? null,
    started_at: details.state.execution.start_time,
  }));
  const rows = runs.map((run) => [
    ...[run.id, run.workflow].map(plainLine),
    paintState(out, run.status),
    ...[run.trigger, [run.environment_id, run.resource_id].filter(Boolean).join(' ')].map(plainLine),
    formatTime(run.started_at),
  ]);
  if (options.json) printJson(runs);
  else if (rows.length > 0) printTable(['ID', 'WORKFLOW', 'STATUS', 'TRIGGER', 'BOUND TO', 'STARTED'], rows);
  else aside.say('There are no runs.');
  return EXIT.ok;
};
