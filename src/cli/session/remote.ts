import { existsSync } from 'node:fs';
import path from 'node:path';
import { createClient } from '../../client/index.ts';
import { Refusal } from '../../problem.ts';
import type { Options } from '../commands/options.ts';
import { mistake, readGivenFile } from '../commands/values.ts';
import { readSettings } from '../settings.ts';
import { loginFileOf, readLogin } from './logins.ts';
import type { Session } from './session.ts';

const THIS_MACHINE = ['127.0.0.1', 'localhost', '[::1]'];

interface Server {
  url: URL;
  dataDir: string;
  loginFile: string;
}

export async function openRemote(options: Options): Promise<Session> {
  const { url, token, space } = await chooseServer(options, process.env);
  return { client: createClient({ url, token }), space, close: () => Promise.resolve() };
}

/** A flag wins over its variable, and an empty value counts as none. */
export async function chooseServer(
  options: Options,
  env: NodeJS.ProcessEnv,
): Promise<Record<'url' | 'token' | 'space', string>> {
  const server = locateServer(options, env);
  const { url } = server;
  const token = (await findToken(options, env, server)).trim();
  // Fetch's own complaint would repeat the token.
  if (!/^[!-~]+$/.test(token)) throw noToken('The token is empty, or has characters that no token has.');
  return { url: url.href, token, space: [options.space, env.GRAINYARD_SPACE].find(Boolean) ?? 'default' };
}

export function locateServer(options: Options, env: NodeJS.ProcessEnv): Server {
  const given = [options.url, env.GRAINYARD_URL].find(Boolean);
  const url = readUrl(
    given ?? `http://127.0.0.1:${String(readSettings({}, { GRAINYARD_PORT: env.GRAINYARD_PORT }).port)}`,
  );
  const { dataDir } = readSettings(
    { dataDir: options.dataDir },
    { GRAINYARD_DATA_DIR: env.GRAINYARD_DATA_DIR },
  );
  return { url, dataDir, loginFile: loginFileOf(dataDir, url) };
}

function readUrl(text: string): URL {
  const url = /^https?:\/\/[^@?#]+$/i.test(text) && URL.canParse(text) ? new URL(text) : undefined;
  if (url) return url;
  throw mistake("The server's URL must be like https://grainyard.example.com, with no login or query.");
}

async function findToken(
  { tokenFile }: Options,
  env: NodeJS.ProcessEnv,
  { url, dataDir, loginFile }: Server,
): Promise<string> {
  if (tokenFile) return String(await readGivenFile(tokenFile));
  if (env.GRAINYARD_TOKEN) return env.GRAINYARD_TOKEN;
  const login = await readLogin(loginFile);
  if (login !== undefined) return login;
  // This machine's admin token goes to no other.
  if (!THIS_MACHINE.includes(url.hostname)) throw noToken(`There is no token for ${url.origin}.`);
  if (env.GRAINYARD_ADMIN_TOKEN) return env.GRAINYARD_ADMIN_TOKEN;
  const file = path.join(dataDir, 'admin-token');
  if (existsSync(file)) return String(await readGivenFile(file));
  throw noToken(
    `There is no token, and no server has left one in ${dataDir}.`,
    ' Or start one with "grainyard serve". For what "grainyard run" launched, add --local.',
  );
}

function noToken(message: string, more = ''): Refusal {
  const hint = `Run "grainyard login", set GRAINYARD_TOKEN, or give --token-file.${more}`;
  return new Refusal('unauthorized', { code: 'token_missing', message, hint });
}
