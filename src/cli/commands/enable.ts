import { unwrap } from '../../client/index.ts';
import { openRemote } from '../session/remote.ts';
import { out, printJson } from '../terminal/screen.ts';
import { plainLine } from '../terminal/text.ts';
import { type Action, EXIT } from './options.ts';
import { mistake } from './values.ts';

export const enable = setEnabled(true);
export const disable = setEnabled(false);

function setEnabled(isEnabled: boolean): Action {
  return async ([name = ''], options) => {
    const { client, space } = await openRemote(options);
    const params = { path: { space, name }, query: { repository_name: options.repository } };
    const { details } = await unwrap(client.GET('/api/spaces/{space}/catalog/{name}', { params }));
    if (details.scope === 'space') {
      throw mistake(
        `The workflow "${name}" has the scope "space", so it needs no enabling and cannot be disabled.`,
        'Developers can always start it. Publishing it in the portal lets Space Members start it too.',
      );
    }
    const body = { blueprint_name: name, repository_name: options.repository, launch_allowed: isEnabled };
    await client.PUT('/api/spaces/{space}/catalog/launch_allowed', { params: { path: { space } }, body });
    if (options.json) printJson({ name, enabled: isEnabled });
    else
      out.say(
        plainLine(`${name} is ${isEnabled ? 'enabled. Its triggers run it with your rights' : 'disabled'}.`),
      );
    return EXIT.ok;
  };
}
