import { unwrap } from '../../client/index.ts';
import { openRemote } from '../session/remote.ts';
import { commandFor } from '../session/session.ts';
import { aside, printJson } from '../terminal/screen.ts';
import { plainLine } from '../terminal/text.ts';
import { type Action, EXIT } from './options.ts';
import { mistake } from './values.ts';

export const act: Action = async ([url = ''], options) => {
  const [, repository, path] = /^([^/]+)\/(.+)$/.exec(url) ?? [];
  if (repository === undefined || path === undefined)
    throw mistake(`"${url}" names no repository.`, 'Write REPOSITORY/PATH, as "grainyard files" lists it.');
  const { client, space } = await openRemote(options);
  await unwrap(
    client.POST('/api/spaces/{space}/eac/register', {
      params: { path: { space } },
      body: { repository_name: repository, environment_file_name: path },
    }),
  );
  if (options.json) printJson({ url, registered: true });
  else
    aside.say(
      `Registered ${plainLine(url)}. To see how far it has come: ${commandFor('files', [], options)}`,
    );
  return EXIT.ok;
};
