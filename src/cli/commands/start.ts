import { listNames } from '../../blueprint/suggest.ts';
import { unwrap } from '../../client/index.ts';
import { stringifyJson } from '../../json-text.ts';
import { notAWorkflow } from '../../catalog/workflows.ts';
import { awaitOutcome } from '../progress/change.ts';
import { exitCodeOf } from '../progress/grains.ts';
import { createPrinter, followAll, selectRuns } from '../progress/logs.ts';
import { readEnvironment, readOutcome } from '../progress/outcome.ts';
import { withEnvironment } from '../session/open.ts';
import { openRemote } from '../session/remote.ts';
import type { Target } from '../session/session.ts';
import { aside, out, printJson } from '../terminal/screen.ts';
import { plainLine } from '../terminal/text.ts';
import { type Action, EXIT, type Options } from './options.ts';
import { withUploads } from './uploads.ts';
import { mistake, readReferences, readValues, refuseFlags } from './values.ts';

interface Binding {
  environment_id: string;
  grain_path?: string;
  resource_id?: string;
}

export const act: Action = async ([name = '', environment], options) => {
  if (environment === undefined) refuseFlags({ '--resource': options.resource }, 'needs an environment');
  if (options.resource === undefined) refuseFlags({ '--grain': options.grain }, 'needs --resource');
  const body = {
    blueprint_name: name,
    inputs: await readValues('--input', options.input, options.inputs),
    env_references_values: readReferences(options),
    source: { repository_name: options.repository },
    entity_metadata:
      environment === undefined
        ? undefined
        : await withEnvironment(environment, options, 'read', (bound) => findBinding(bound, options)),
  };
  const { client, space } = await openRemote(options);
  // The route that starts a run would launch any other blueprint.
  const params = { path: { space, name }, query: { repository_name: options.repository } };
  const { details } = await unwrap(client.GET('/api/spaces/{space}/catalog/{name}', { params }));
  if (!details.scope && details.errors.length === 0) throw notAWorkflow(name);
  const { id } = await unwrap(
    client.POST('/api/spaces/{space}/environments', {
      params: { path: { space } },
      body: { ...body, inputs: await withUploads({ client, space }, body.inputs, options) },
      bodySerializer: stringifyJson,
    }),
  );
  const target = { client, path: { space, id } };
  if (options.wait !== false) return follow(target, options);
  if (options.json) printJson(await readOutcome(target, await readEnvironment(target), options));
  else out.say(plainLine(id));
  return EXIT.ok;
};

async function findBinding(
  { client, path }: Target,
  { resource: wanted, grain: grains }: Options,
): Promise<Binding> {
  if (wanted === undefined) return { environment_id: path.id };
  const all = await unwrap(
    client.GET('/api/spaces/{space}/environments/{id}/introspection', { params: { path } }),
  );
  const inGrains = all.filter(({ grain_path }) => grains?.includes(grain_path) ?? true);
  const owners = inGrains
    .filter(({ resource_name }) => resource_name === wanted)
    .map(({ grain_path }) => grain_path);
  if (owners.length > 1)
    throw mistake(
      `The grains ${listNames(owners)} each have a resource "${wanted}".`,
      'Choose one with --grain.',
    );
  if (owners.length === 0) {
    const names = listNames(inGrains.map(({ resource_name }) => resource_name));
    throw mistake(
      `The ${grains ? 'grain' : 'environment'} has no resource "${wanted}".`,
      `Its resources: ${names}.`,
    );
  }
  return { environment_id: path.id, grain_path: owners[0], resource_id: wanted };
}

/** The log goes to stderr, so that stdout holds only the outputs. */
async function follow(target: Target, options: Options): Promise<number> {
  const { workflow_run: run } = await readEnvironment(target);
  aside.say(
    plainLine(
      `Started ${target.path.id}${run?.waiting ? '. It waits while its environment is being changed.' : ''}`,
    ),
  );
  const selection = selectRuns(target, undefined, { follow: true });
  await followAll(target, selection, createPrinter(aside, selection.paths));
  return exitCodeOf(await awaitOutcome(target, options));
}
