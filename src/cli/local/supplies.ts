import { realpath, stat } from 'node:fs/promises';
import { ApiError, type Schemas, unwrap } from '../../client/index.ts';
import { stringifyJson } from '../../json-text.ts';
import type { Options } from '../commands/options.ts';
import { mistake, readPairs, readValues, readYaml } from '../commands/values.ts';
import type { Installation } from '../session/session.ts';

const PARAMETERS = '/api/spaces/{space}/settings/parameters';
const CREDENTIALS = '/api/spaces/{space}/settings/credentialstore';

export type StorePlace = { folder: string } | { url: string };

/** What a server's space would hold, and `run` takes from its flags. */
export interface Supplies {
  parameters: Schemas['NewParameterInput'][];
  credentials: Schemas['NewCredentialInput'][];
  stores: Map<string, StorePlace>;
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

/** Removes those of the space's last environment. */
export async function clearSupplies({ client, space }: Installation): Promise<void> {
  const params = { path: { space } };
  for (const list of [PARAMETERS, CREDENTIALS] as const) {
    for (const { name } of await unwrap(client.GET(list, { params })))
      await client.DELETE(`${list}/{name}`, { params: { path: { space, name }, query: { force: true } } });
  }
}

/** Those that are not given stay, since the environment's teardown may need them. */
export async function addSupplies(
  { client, space }: Installation,
  { parameters, credentials }: Supplies,
): Promise<void> {
  const params = { path: { space } };
  for (const { name, ...body } of parameters) {
    await client
      .POST(PARAMETERS, { params, body: { name, ...body } })
      .catch(ifTaken(() => client.PUT(`${PARAMETERS}/{name}`, { params: { path: { space, name } }, body })));
  }
  for (const { name, ...body } of credentials) {
    await client
      .POST(CREDENTIALS, { params, body: { name, ...body } })
      .catch(ifTaken(() => client.PUT(`${CREDENTIALS}/{name}`, { params: { path: { space, name } }, body })));
  }
}

function ifTaken(replace: () => Promise<unknown>): (error: unknown) => Promise<unknown> {
  return (error) => {
    if (error instanceof ApiError && error.status === 409) return replace();
    throw error;
  };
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
