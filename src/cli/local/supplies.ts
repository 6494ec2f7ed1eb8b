import { realpath, stat } from 'node:fs/promises';
import { type Schemas, unwrap } from '../../client/index.ts';
import { stringifyJson } from '../../json-text.ts';
import type { Options } from '../commands/options.ts';
import { mistake, readPairs, readValues, readYaml } from '../commands/values.ts';
import type { Session } from '../session/session.ts';

/** What a server's space would hold, and `run` takes from its flags. */
export interface Supplies {
  parameters: Schemas['NewParameterInput'][];
  credentials: Schemas['NewCredentialInput'][];
  stores: Map<string, { folder: string } | { url: string }>;
}

export async function readSupplies(options: Options): Promise<Supplies> {
  const parameters = new Map<string, Schemas['NewParameterInput']>();
  for (const [name, value] of Object.entries(await readValues('--param', options.param, options.params)))
    parameters.set(name, { name, value: typeof value === 'string' ? value : stringifyJson(value) });
  for (const name of options.secret ?? []) {
    const value = process.env[name];
    if (value === undefined)
      throw mistake(
        `--secret names the variable ${name.replace(/=.*/s, '')}, and takes its value from there.`,
        'Export it first.',
      );
    parameters.set(name, { name, value, sensitive: true });
  }
  const stores: Supplies['stores'] = new Map();
  for (const [name, place] of readPairs('--store', options.store))
    stores.set(name, /^[^/]+:/.test(place) ? { url: place } : { folder: await readFolder('--store', place) });
  return {
    parameters: [...parameters.values()],
    credentials: await readCredentials(options.credentials),
    stores,
  };
}

export async function readFolder(flag: string, folder: string): Promise<string> {
  if ((await stat(folder).catch(() => undefined))?.isDirectory()) return realpath(folder);
  throw mistake(`${flag} names "${folder}", which is no folder.`);
}

/** Replaces those of the space's last run. */
export async function setSupplies(
  { client, space }: Session,
  { parameters, credentials }: Supplies,
): Promise<void> {
  const params = { path: { space } };
  for (const { name } of await unwrap(client.GET('/api/spaces/{space}/settings/parameters', { params })))
    await client.DELETE('/api/spaces/{space}/settings/parameters/{name}', {
      params: { path: { space, name }, query: { force: true } },
    });
  for (const body of parameters)
    await client.POST('/api/spaces/{space}/settings/parameters', { params, body });

  for (const { name } of await unwrap(client.GET('/api/spaces/{space}/settings/credentialstore', { params })))
    await client.DELETE('/api/spaces/{space}/settings/credentialstore/{name}', {
      params: { path: { space, name }, query: { force: true } },
    });
  for (const body of credentials)
    await client.POST('/api/spaces/{space}/settings/credentialstore', { params, body });
}

/** The server checks their fields. */
async function readCredentials(file?: string): Promise<Supplies['credentials']> {
  const list = file === undefined ? [] : await readYaml(file);
  if (Array.isArray(list) && list.every((item) => typeof item === 'object' && item !== null))
    return list as Supplies['credentials'];
  throw mistake(
    `${String(file)} must hold a list of credentials.`,
    'Give each a name, a cloud_type and its credential_data.',
  );
}
