import { paintState } from '../progress/grains.ts';
import { listEnvironments, newestFirst, withSessions } from '../session/open.ts';
import { aside, out, printJson } from '../terminal/screen.ts';
import { printTable } from '../terminal/table.ts';
import { plainLine } from '../terminal/text.ts';
import { formatTime } from '../terminal/time.ts';
import { type Action, EXIT } from './options.ts';

export const act: Action = async (_words, options) => {
  const lists = await withSessions(options, 'read', (sessions) =>
    Promise.all(sessions.map((session) => listEnvironments(session, { active_only: !options.all }))),
  );
  const environments = lists
    .flat()
    .sort(newestFirst)
    .map(({ id, owner, details: { definition, computed_status: status, state } }) => ({
      id,
      name: definition.metadata.name,
      blueprint: definition.metadata.blueprint_name,
      status,
      owner: owner.email,
      started_at: state.execution.start_time,
    }));
  const rows = environments.map(({ id, name, blueprint, status, started_at: start }) => [
    ...[id, name, blueprint].map(plainLine),
    paintState(out, status),
    formatTime(start),
  ]);
  if (options.json) printJson(environments);
  else if (rows.length > 0) printTable(['ID', 'NAME', 'BLUEPRINT', 'STATUS', 'STARTED'], rows);
  else
    aside.say(options.all ? 'There are no environments.' : 'No environment is live. --all shows ended ones.');
  return EXIT.ok;
};
