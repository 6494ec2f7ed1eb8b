import { unwrap } from '../../client/index.ts';
import { openRemote } from '../session/remote.ts';
import { formatProblem } from '../terminal/problems.ts';
import { aside, printJson } from '../terminal/screen.ts';
import { printTable } from '../terminal/table.ts';
import { plainLine } from '../terminal/text.ts';
import { type Action, EXIT } from './options.ts';

export const act: Action = async (_words, options) => {
  const { client, space } = await openRemote(options);
  const params = { path: { space }, query: { all: true } };
  const files = await unwrap(client.GET('/api/spaces/{space}/eac', { params }));
  if (options.json) printJson(files);
  else if (files.length === 0) aside.say('No repository of the space has an environment file.');
  else {
    const rows = files.map((file) =>
      [file.url, file.environment_name ?? '', file.environment_id ?? '', file.status].map(plainLine),
    );
    printTable(['FILE', 'ENVIRONMENT', 'ID', 'STATUS'], rows);
    for (const { url, errors, validation_errors: invalid } of files)
      for (const problem of [...invalid, ...errors])
        aside.say(formatProblem(aside, 'error', problem, { name: url, lines: [] }));
  }
  return EXIT.ok;
};
