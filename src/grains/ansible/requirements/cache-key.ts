import { createHash } from 'node:crypto';
import { isAbsolute, join, resolve } from 'node:path';
import { resolveEnv } from '../../commands.ts';
import type { Run } from '../../run.ts';
import { sizeOf } from '../../files.ts';
import type { Requirements } from './files.ts';
import { fingerprint } from './fingerprint.ts';
import type { Installer, InstallCall } from './installers.ts';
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

  // What `ssh` sets is the same for every run but for its paths; the keys behind it are in `run.logins`.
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
    run.logins,
  ];
  return `${installer.name}-${createHash('sha256').update(JSON.stringify(parts)).digest('hex')}`;
}
