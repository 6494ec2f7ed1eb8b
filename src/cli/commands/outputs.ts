import { listNames } from '../../blueprint/suggest.ts';
import { waitUntilSettled } from '../../client/index.ts';
import { retry } from '../../client/reconnect.ts';
import { asText } from '../../json-text.ts';
import type { Json } from '../../json.ts';
import { Refusal } from '../../problem.ts';
import { printOutputs, readOutputs } from '../progress/outcome.ts';
import { withEnvironment } from '../session/open.ts';
import { PATIENCE_MS } from '../session/patience.ts';
import { aside, out, printJson } from '../terminal/screen.ts';
import { plain } from '../terminal/text.ts';
import { type Action, EXIT } from './options.ts';

export const act: Action = async ([idOrName = '', name], options) => {
  const outputs = await withEnvironment(idOrName, options, 'read', async (target) => {
    const patienceMs = options.wait ? PATIENCE_MS : 0;
    if (options.wait) await waitUntilSettled(target.client, target.path, { patienceMs });
    return retry(() => readOutputs(target, options.reveal), { patienceMs });
  });
  const names = Object.keys(outputs);
  if (name !== undefined && !names.includes(name)) {
    throw new Refusal('not_found', {
      code: 'output_not_found',
      message: `The environment has no output "${name}".`,
      hint: `Its outputs: ${listNames(names)}.`,
    });
  }
  if (options.json) printJson(name === undefined ? outputs : outputs[name]);
  else if (name !== undefined) out.say(plain(asText(outputs[name] as Json)));
  else if (names.length > 0) printOutputs(outputs);
  else aside.say('The environment has no outputs.');
  return EXIT.ok;
};
