import { createHash, type Hash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { readdir, realpath, stat } from 'node:fs/promises';
import { isAbsolute, join, resolve } from 'node:path';
import { isWithin } from '../../sdk/bounds.ts';
import { resolveEnv } from '../../sdk/commands.ts';
import { sizeOf } from '../../sdk/files.ts';
import type { Run } from '../../sdk/run.ts';
import { loginsOf } from '../../ssh/logins.ts';
import type { Requirements } from './files.ts';
import type { InstallCall, Installer } from './installers.ts';
import type { Toolchain } from './toolchain.ts';

/** Both installers fetch through git and over HTTP. */
const transportVariables = /^(GIT_.*|NETRC)$/;
const transportFiles = [
  ...['.netrc', '.gitconfig', '.git-credentials', '.config/git/config'],
  ...['.ssh/id_ed25519', '.ssh/id_ecdsa', '.ssh/id_rsa'],
];

interface Ingredients {
  installer: Installer;
  requirements: Requirements;
  toolchain: Toolchain;
}

/** Covers credentials too, so that a run which lacks them is not handed what another run fetched with them. */
export async function cacheKey(
  { installer, requirements, toolchain }: Ingredients,
  { playbook, env, ssh }: InstallCall,
  run: Run,
): Promise<string> {
  const digest = (path: string): Promise<string | undefined> => fingerprint(path, playbook.root);
  const inOurPlaces = (text: string): string =>
    text
      .replaceAll(run.home, '~')
      .replaceAll(run.scratch, '<scratch>')
      .replaceAll(playbook.root, '<checkout>');

  // What `ssh` sets is the same for every run but for its paths; the keys behind it are the run's logins.
  const settings = Object.entries(resolveEnv(run, env))
    .filter(([name]) => installer.variables.test(name) || transportVariables.test(name))
    .filter(([name, value]) => ssh.env[name] !== value)
    .sort(([one], [other]) => one.localeCompare(other))
    .map(async ([name, value]) => {
      const path = resolve(playbook.folder, value);
      const isRead = name === 'PIP_FIND_LINKS' || (await sizeOf(path)) !== undefined;
      return [name, (isRead ? await digest(path) : undefined) ?? inOurPlaces(value)];
    });
  const files = [...transportFiles, ...installer.files].map((file) =>
    isAbsolute(file) ? file : join(run.home, file),
  );

  const parts = [
    toolchain.identity,
    requirements.written.map(inOurPlaces),
    await Promise.all(settings),
    await Promise.all([...files, ...requirements.locals].map(digest)),
    loginsOf(run),
  ];
  return `${installer.name}-${createHash('sha256').update(JSON.stringify(parts)).digest('hex')}`;
}

/** A digest of what is at a path, the same in whichever run's checkout it lies. Undefined when nothing is there. */
async function fingerprint(path: string, checkout: string): Promise<string | undefined> {
  const stats = await stat(path).catch(() => undefined);
  if (!stats) return undefined;
  const hash = createHash('sha256');
  // A folder of the agent's, such as its wheels, may be too large to read for every run.
  await addEntry(hash, path, stats.isFile() || isWithin(checkout, path), []);
  return hash.digest('hex');
}

async function addEntry(hash: Hash, path: string, byContent: boolean, ancestors: string[]): Promise<void> {
  const stats = await stat(path).catch(() => undefined);
  if (stats?.isFile()) {
    hash.update(JSON.stringify([stats.size, stats.mode & 0o100, byContent || stats.mtimeMs]));
    if (byContent) for await (const chunk of createReadStream(path)) hash.update(chunk as Buffer);
  } else if (stats?.isDirectory()) {
    const folder = await realpath(path);
    if (ancestors.includes(folder)) return;
    for (const name of (await readdir(folder)).sort()) {
      hash.update(`${name}\0`);
      await addEntry(hash, join(folder, name), byContent, [...ancestors, folder]);
    }
    hash.update('/');
  }
}
