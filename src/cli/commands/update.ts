import { updateLocally } from '../local/update.ts';
import { operate, submit } from '../operations/operate.ts';
import { withEnvironment } from '../session/open.ts';
import { aside } from '../terminal/screen.ts';
import type { Action, Options } from './options.ts';
import { withUploads } from './uploads.ts';
import { readReferences, readValues } from './values.ts';

export const act: Action = ([idOrName = ''], options) => requestUpdate('update', idOrName, options);

export async function requestUpdate(
  kind: 'update' | 'preview',
  idOrName: string,
  options: Options,
): Promise<number> {
  const { branch, tag, commit, latest, review, allowRemoval } = options;
  const given = await readValues('--input', options.input, options.inputs);
  const source = (branch ?? tag ?? commit) === undefined ? undefined : { branch, tag, commit };
  const references = readReferences(options);
  const change = {
    kind,
    source,
    latest,
    env_references_values: references,
    review,
    allow_removal: allowRemoval,
  };
  return withEnvironment(idOrName, options, 'execute', async (target) => {
    const inputs = await withUploads({ client: target.client, space: target.path.space }, given, options);
    const request = { ...change, inputs };
    if (!source && !latest && !references && Object.keys(inputs).length === 0)
      aside.say('The files and the inputs stay as they are. For newer files, add --latest.');
    return operate(target, options, () =>
      options.local ? updateLocally(target, request, options) : submit(target, request, options),
    );
  });
}
