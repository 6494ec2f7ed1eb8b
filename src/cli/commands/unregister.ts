import { unwrap } from '../../client/index.ts';
import { openRemote } from '../session/remote.ts';
import { aside, printJson } from '../terminal/screen.ts';
import { plainLine } from '../terminal/text.ts';
import { type Action, EXIT } from './options.ts';

export const act: Action = async ([url = ''], options) => {
  const { client, space } = await openRemote(options);
  const params = { path: { space } };
  await unwrap(client.DELETE('/api/spaces/{space}/eac/unregister', { params, body: { eac_url: url } }));
  if (options.json) printJson({ url, registered: false });
  else aside.say(`Unregistered ${plainLine(url)}. Its environment stays as it is.`);
  return EXIT.ok;
};
