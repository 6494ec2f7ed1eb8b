import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { mkdir, readdir, readFile, realpath, rename, rm, stat, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { type Account, chooseAccount } from './account.ts';
import { locateBinaries } from './binaries.ts';
import { explainFailure } from './log.ts';
import { stopLeftover } from './leftover.ts';
import { type EmbeddedPostgres, startPostmaster, urlOf } from './postmaster.ts';

const USER = 'grainyard';
const DRAFT_PREFIX = 'draft-';

/**
 * Runs Postgres on a random loopback port, making the cluster on first use. It stops when this process ends,
 * however it ends. The caller sees to it that no other live process uses the directory.
 */
export async function startEmbeddedPostgres(
  requested: string,
): Promise<EmbeddedPostgres & { /** A copy of its files has another. */ filesId: string }> {
  await mkdir(requested, { recursive: true, mode: 0o700 });
  const directory = await realpath(requested);
  await stopLeftover(path.join(directory, 'data'));
  const account = await chooseAccount(directory, await locateBinaries());
  try {
    if (!existsSync(path.join(directory, 'data'))) await createCluster(directory, account);
    const password = await readFile(path.join(directory, 'password'), 'utf8');
    const { birthtimeMs } = await stat(path.join(directory, 'data/PG_VERSION'));
    const postgres = await startPostmaster(directory, account, `${USER}:${password}`);
    return {
      ...postgres,
      filesId: String(birthtimeMs),
      async stop() {
        await postgres.stop();
        await account.release();
      },
    };
  } catch (error) {
    await account.release();
    throw error;
  }
}

/** The URL of the Postgres that another live process runs in the directory. */
export async function findEmbeddedPostgres(directory: string): Promise<string> {
  const port = (await readFile(path.join(directory, 'data/postmaster.pid'), 'utf8')).split('\n')[3];
  return urlOf(`${USER}:${await readFile(path.join(directory, 'password'), 'utf8')}`, String(port));
}

/** The cluster gets its name last, so an interrupted first start leaves nothing that a second would trust. */
async function createCluster(directory: string, account: Account): Promise<void> {
  for (const name of await readdir(directory)) {
    // An orphaned initdb may still be writing there, and a draft that stays does no harm.
    if (name.startsWith(DRAFT_PREFIX)) {
      await rm(path.join(directory, name), { recursive: true }).catch(() => undefined);
    }
  }
  const passwordFile = path.join(directory, 'password');
  await writeFile(passwordFile, randomBytes(24).toString('hex'), { mode: 0o600, flush: true });
  await account.adopt(passwordFile);

  const draft = DRAFT_PREFIX + randomBytes(4).toString('hex');
  const initdb = account.spawn([
    ...account.command('initdb'),
    `--pgdata=${account.directory}/${draft}`,
    `--pwfile=${account.directory}/password`,
    `--username=${USER}`,
    '--auth=scram-sha-256',
    '--encoding=UTF8',
    '--locale=C',
    '--locale-provider=builtin',
    '--builtin-locale=C.UTF-8',
  ]);
  await once(initdb, 'exit');
  if (initdb.exitCode !== 0) throw await explainFailure(directory);
  await rename(path.join(directory, draft), path.join(directory, 'data'));
}
