import { createHash } from 'node:crypto';
import { constants, createReadStream, existsSync } from 'node:fs';
import { cp, mkdir, readdir, readFile, rm, symlink, writeFile } from 'node:fs/promises';
import { dirname, join, relative, resolve } from 'node:path';
import { requireInBounds } from '../sdk/bounds.ts';
import { type EnvChanges, resolveEnv } from '../sdk/commands.ts';
import type { Workspace } from '../sdk/workspace.ts';
import { readText } from './files.ts';

export const LOCK_FILE = '.terraform.lock.hcl';

/** By `HOST/NAMESPACE/TYPE/VERSION/PLATFORM`. */
type Index = Record<string, { directory: string; hash: string }>;

/**
 * Terraform's plugin cache is not safe for two writers. So each `init` gets its own, made of links to the packages
 * that the space has, and what it downloads is added to those afterwards.
 */
export async function withProviderCache(
  { folder, env }: { folder: string; env: EnvChanges },
  workspace: Workspace,
  init: (env: EnvChanges) => Promise<void>,
): Promise<void> {
  const variables = resolveEnv(workspace, env);
  if (variables.TF_PLUGIN_CACHE_DIR !== undefined) return init({});
  const own = join(workspace.scratch, 'providers');
  const key = `terraform providers ${await readCliConfig(variables.TF_CLI_CONFIG_FILE, folder, workspace.home)}`;
  const lock = (await readText(join(folder, LOCK_FILE))) ?? '';

  // A script may have left a link here.
  await rm(own, { recursive: true, force: true });
  await mkdir(own);
  for (const [name, { directory, hash }] of Object.entries(await readIndex(key, workspace))) {
    // Terraform fails on, or overwrites, a cached package that the lock file does not vouch for.
    const isRefused = lock.includes(`"${dirname(dirname(name))}"`) && !lock.includes(hash);
    if (isRefused || !existsSync(directory) || !(await claimPackage(hash, workspace))) continue;
    await mkdir(dirname(join(own, name)), { recursive: true });
    await symlink(directory, join(own, name));
  }
  // Without the second, a module that has no lock file never uses the cache.
  await init({ TF_PLUGIN_CACHE_DIR: own, TF_PLUGIN_CACHE_MAY_BREAK_DEPENDENCY_LOCK_FILE: 'true' });
  await share(own, key, workspace).catch((error: unknown) => {
    workspace.say(`The providers could not be added to the cache: ${String(error)}`);
  });
}

/** Keeps a package from being evicted while this run uses it. False if it is gone. */
function claimPackage(hash: string, workspace: Workspace): Promise<boolean> {
  return workspace
    .cached({ key: packageKey(hash), build: () => Promise.reject(new Error('It was evicted.')) })
    .then(
      () => true,
      () => false,
    );
}

function packageKey(hash: string): string {
  return `terraform provider ${hash}`;
}

/** A run that installs from a mirror of its own must not stock the cache of those that don't. */
async function readCliConfig(named: string | undefined, folder: string, home: string): Promise<string> {
  const files = named ? [resolve(folder, named)] : [join(home, '.terraformrc'), join(home, '.tofurc')];
  return (await Promise.all(files.map(readText))).join('');
}

async function readIndex(key: string, workspace: Workspace): Promise<Index> {
  const directory = await workspace.cached({
    key,
    build: (draft) => writeFile(join(draft, 'index.json'), '{}'),
  });
  return JSON.parse(await readFile(join(directory, 'index.json'), 'utf8')) as Index;
}

async function share(own: string, key: string, workspace: Workspace): Promise<void> {
  await requireInBounds(own);
  const added: Index = {};
  for (const downloaded of await foldersAt(own, 5)) {
    const hash = await hashPackage(downloaded);
    const build = (draft: string): Promise<void> =>
      cp(downloaded, draft, { recursive: true, mode: constants.COPYFILE_FICLONE });
    const directory = await workspace.cached({ key: packageKey(hash), build });
    added[relative(own, downloaded)] = { directory, hash };
  }
  if (Object.keys(added).length === 0) return;
  // When another run's update takes this one's place, a later download adds the package again.
  await workspace.cached({
    key,
    maxAgeSeconds: 0,
    build: async (draft) =>
      writeFile(
        join(draft, 'index.json'),
        JSON.stringify({ ...(await readIndex(key, workspace)), ...added }),
      ),
  });
}

/** Links are passed over. */
async function foldersAt(folder: string, depth: number): Promise<string[]> {
  if (depth === 0) return [folder];
  const inner = (await readdir(folder, { withFileTypes: true })).filter((entry) => entry.isDirectory());
  return (await Promise.all(inner.map(({ name }) => foldersAt(join(folder, name), depth - 1)))).flat();
}

/** The `h1:` checksum of lock files. */
async function hashPackage(folder: string): Promise<string> {
  const entries = await readdir(folder, { recursive: true, withFileTypes: true });
  const files = entries
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => join(parentPath, name));
  const summary = createHash('sha256');
  for (const file of files.sort()) {
    const hash = createHash('sha256');
    for await (const chunk of createReadStream(file)) hash.update(chunk as Buffer);
    summary.update(`${hash.digest('hex')}  ${relative(folder, file)}\n`);
  }
  return `h1:${summary.digest('base64')}`;
}
