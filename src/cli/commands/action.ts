import { type Schemas, unwrap } from '../../client/index.ts';
import { formatSchedule } from '../operations/drift.ts';
import { operate, submit } from '../operations/operate.ts';
import { withEnvironment } from '../session/open.ts';
import { aside, out, printJson } from '../terminal/screen.ts';
import { formatTable } from '../terminal/table.ts';
import { indent, plainLine } from '../terminal/text.ts';
import { type Action, EXIT, type Options } from './options.ts';
import { mistake, readValues, refuseFlags } from './values.ts';

export const act: Action = async ([idOrName = '', action], options) => {
  const { playbook, grain: grains } = options;
  if (action === undefined && playbook === undefined) return list(idOrName, options);
  if (action !== undefined) refuseFlags({ '--playbook': playbook }, "takes the place of an action's name");
  if (playbook !== undefined && grains?.length !== 1)
    throw mistake('--playbook needs one --grain, whose hosts, inputs and commit it runs with.');
  const inputs = await readValues('--input', options.input, options.inputs);
  return withEnvironment(idOrName, options, 'execute', (target) =>
    operate(target, options, () =>
      submit(target, { kind: 'action', action, playbook, grains, inputs }, options),
    ),
  );
};

async function list(idOrName: string, options: Options): Promise<number> {
  const { input, inputs, grain, limit } = options;
  refuseFlags(
    { '--input': input, '--inputs': inputs, '--grain': grain, '--limit': limit },
    "needs an action's name",
  );
  const { actions } = await withEnvironment(idOrName, options, 'read', ({ client, path }) =>
    unwrap(client.GET('/api/spaces/{space}/environments/{id}/actions', { params: { path } })),
  );
  if (options.json) printJson(actions);
  else if (actions.length > 0) out.say(actions.map((action) => formatAction(action, options)).join('\n\n'));
  else aside.say('No deployed grain declares an action. A grain lists them under "spec.actions".');
  return EXIT.ok;
}

function formatAction(
  { name, grain, description, parameters, schedule }: Schemas['Action'],
  { local }: Options,
): string {
  const rows = parameters.map((parameter) =>
    [
      `--input ${parameter.name}=${parameter.allowed_values.join('|') || parameter.type.toUpperCase()}`,
      parameter.has_default_value ? `default: ${parameter.default_value ?? 'sensitive'}` : 'required',
      parameter.description ?? '',
    ].map(plainLine),
  );
  const details = [
    description && plainLine(description),
    schedule && `${local ? 'On a server, it' : 'It'} runs at ${formatSchedule(schedule)}.`,
    formatTable(rows),
  ].flatMap((text) => (text ? indent(text) : []));
  return [`${out.paint('bold', plainLine(name))}, on ${plainLine(grain)}`, ...details].join('\n');
}
