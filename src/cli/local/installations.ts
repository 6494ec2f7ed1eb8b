import { readdir, readFile, rename, rm, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { type Client, createClient, unwrap } from '../../client/index.ts';
import { tryLock } from '../../file-lock.ts';
import { Refusal } from '../../problem.ts';
import type { Options } from '../commands/options.ts';
import { prepareDataDirectory } from '../data-directory.ts';
import type { Installation } from '../session/session.ts';
import { readSettings, type Settings } from '../settings.ts';

// An installation is a data directory under `local/`, with a Postgres of its own. One process at a time serves it.

const POLL_MS = 100;

/** A server that only reads has no agent, so that it starts no run that an earlier one left queued. */
export type Purpose = 'read' | 'execute';

interface Host {
  url: string;
  close: () => Promise<void>;
}

/** Serves the first installation that is free, so that runs at once keep their own PATH and variables. */
export async function claimInstallation(options: Options): Promise<Installation> {
  for (let number = 1; ; number++) {
    const directory = path.join(installationsDirectory(options), String(number));
    const host = await tryHosting(directory, options, 'execute');
    if (!host) continue;
    return closingOnFailure(host.close, async () => {
      const client = await connect(directory, host.url);
      return { client, space: await chooseFreeSpace(client), close: host.close, directory };
    });
  }
}

/** A session for each space of each installation. Closing one closes its installation. */
export async function openInstallations(options: Options, purpose: Purpose): Promise<Installation[]> {
  const opened = await Promise.allSettled(
    (await listInstallations(options)).map((directory) => openInstallation(directory, options, purpose)),
  );
  const sessions = opened.flatMap((result) => (result.status === 'fulfilled' ? result.value : []));
  const failure = opened.find((result) => result.status === 'rejected');
  if (!failure) return sessions;
  await Promise.all(sessions.map((session) => session.close()));
  throw failure.reason;
}

/** Their directories. */
export async function listInstallations(options: Options): Promise<string[]> {
  const parent = installationsDirectory(options);
  const names = await readdir(parent).catch(() => []);
  return names.filter((name) => /^\d+$/.test(name)).map((name) => path.join(parent, name));
}

function installationsDirectory({ dataDir }: Options): string {
  const settings = readSettings({ dataDir }, { GRAINYARD_DATA_DIR: process.env.GRAINYARD_DATA_DIR });
  return path.join(settings.dataDir, 'local');
}

/** Talks to the process that serves the installation, and takes its place whenever there is none. */
export async function openInstallation(
  directory: string,
  options: Options,
  purpose: Purpose,
): Promise<Installation[]> {
  let host: Host | undefined;
  let locating: Promise<string> | undefined;
  async function locate(): Promise<string> {
    for (;;) {
      host ??= await tryHosting(directory, options, purpose);
      const url = host?.url ?? (await readFile(path.join(directory, 'url'), 'utf8').catch(() => ''));
      if (url) return url;
      await delay(POLL_MS);
    }
  }

  const client = await connect(directory, await locate());
  client.use({
    async onRequest({ request }) {
      const { pathname, search } = new URL(request.url);
      locating ??= locate().finally(() => (locating = undefined));
      return new Request(new URL(pathname + search, await locating), request);
    },
  });
  async function close(): Promise<void> {
    await locating;
    const own = host;
    host = undefined;
    await own?.close();
  }
  return closingOnFailure(close, async () =>
    (await listSpaces(client)).map((space) => ({ client, space, close, directory })),
  );
}

function closingOnFailure<T>(close: () => Promise<void>, work: () => Promise<T>): Promise<T> {
  return work().catch(async (error: unknown) => {
    await close();
    throw error;
  });
}

async function tryHosting(directory: string, options: Options, purpose: Purpose): Promise<Host | undefined> {
  const settings = settingsOf(directory, options, purpose);
  const urlFile = path.join(directory, 'url');
  await prepareDataDirectory(directory);
  // Asked first, since the server is slow to load.
  const lock = await tryLock(path.join(directory, 'lock'));
  if (!lock) return undefined;
  await rm(urlFile, { force: true }).finally(lock.release);

  const { startInstance } = await import('../instance.ts');
  // A nightly action that is overdue must not start just because someone asks for a status.
  const instance = await startInstance(settings, { ignoresSchedules: true }).catch((error: unknown) => {
    if (error instanceof Refusal && error.problems[0]?.code === 'data_directory_in_use') return undefined;
    throw error;
  });
  if (!instance) return undefined;
  await writeFile(`${urlFile}.new`, instance.url);
  await rename(`${urlFile}.new`, urlFile);
  return {
    url: instance.url,
    close: () => rm(urlFile, { force: true }).finally(() => instance.close()),
  };
}

/** A server's own variables, such as DATABASE_URL, are not for an installation. */
function settingsOf(dataDir: string, { passEnv }: Options, purpose: Purpose): Settings {
  const { GRAINYARD_PASS_ENV, GRAINYARD_RUN_TIMEOUT } = process.env;
  const fixed = { host: '127.0.0.1', port: '0', isolation: 'off', syncSeconds: '0', logLevel: 'error' };
  return readSettings(
    { ...fixed, dataDir, passEnv, concurrency: purpose === 'read' ? '0' : undefined },
    { GRAINYARD_PASS_ENV, GRAINYARD_RUN_TIMEOUT },
  );
}

async function connect(directory: string, url: string): Promise<Client> {
  return createClient({ url, token: (await readFile(path.join(directory, 'admin-token'), 'utf8')).trim() });
}

/**
 * A live environment keeps its space to itself, since its retries and its teardown read the space's parameters and
 * credentials. One whose environment has ended is used again, with what it has fetched.
 */
async function chooseFreeSpace(client: Client): Promise<string> {
  const spaces = await listSpaces(client);
  for (const space of spaces) {
    const params = { path: { space }, query: { active_only: true, count: 1 } };
    if ((await unwrap(client.GET('/api/spaces/{space}/environments', { params }))).length === 0) return space;
  }
  const name = `run-${String(spaces.length + 1)}`;
  await client.POST('/api/spaces', { body: { name, fallback_agent: 'default' } });
  return name;
}

async function listSpaces(client: Client): Promise<string[]> {
  return (await unwrap(client.GET('/api/spaces'))).map(({ name }) => name);
}
