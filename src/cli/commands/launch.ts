import { unwrap } from '../../client/index.ts';
import { stringifyJson } from '../../json-text.ts';
import { awaitOutcome } from '../progress/change.ts';
import { exitCodeOf } from '../progress/grains.ts';
import { readEnvironment, readOutcome } from '../progress/outcome.ts';
import { openRemote } from '../session/remote.ts';
import { aside, out, printJson } from '../terminal/screen.ts';
import { plainLine } from '../terminal/text.ts';
import { type Action, EXIT } from './options.ts';
import { withUploads } from './uploads.ts';
import { readPairs, readReferences, readValues } from './values.ts';

export const act: Action = async ([blueprint], options) => {
  const body = {
    blueprint_name: blueprint,
    environment_name: options.name,
    inputs: await readValues('--input', options.input, options.inputs),
    env_references_values: readReferences(options),
    duration: options.duration,
    tags: options.envTag && Object.fromEntries(readPairs('--env-tag', options.envTag)),
    source: { repository_name: options.repository, branch: options.branch },
  };
  const { client, space } = await openRemote(options);
  const { id } = await unwrap(
    client.POST('/api/spaces/{space}/environments', {
      params: { path: { space } },
      body: { ...body, inputs: await withUploads({ client, space }, body.inputs, options) },
      bodySerializer: stringifyJson,
    }),
  );
  const target = { client, path: { space, id } };
  if (!options.wait) {
    if (options.json) printJson(await readOutcome(target, await readEnvironment(target), options));
    else out.say(plainLine(id));
    return EXIT.ok;
  }
  aside.say(plainLine(`Launched ${id}`));
  const environment = await awaitOutcome(target, options);
  // Someone has ended it meanwhile.
  const wasEnded = environment.details.state.current_state === 'inactive' && !environment.is_workflow;
  return wasEnded ? EXIT.failed : exitCodeOf(environment);
};
