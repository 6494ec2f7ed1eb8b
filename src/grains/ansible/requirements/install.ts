import { existsSync } from 'node:fs';
import { mkdtemp, writeFile } from 'node:fs/promises';
import { basename, join, relative } from 'node:path';
import { Refusal } from '../../../problem.ts';
import { adoptVirtualenv } from '../../installs/launcher.ts';
import { forceHook } from '../../installs/share.ts';
import { describeExit, type EnvChanges, prependPath, resolveEnv } from '../../sdk/commands.ts';
import type { Run } from '../../sdk/run.ts';
import { readConfig } from '../config.ts';
import { cacheKey } from './cache-key.ts';
import type { Requirements } from './files.ts';
import { galaxy, type InstallCall, type Installer, pip } from './installers.ts';
import { findToolchain, type Toolchain } from './toolchain.ts';

const unpinnedSeconds = 60 * 60;

interface Installed {
  /** For the playbook. */
  env: EnvChanges;
  roles: string[];
  collections: string[];
}

interface Wanted {
  installer: Installer;
  /** From the root of the repository. */
  path: string;
  requirements: Requirements;
}

/** Installs what the playbook's and its project's requirements files list, or finds it in the cache. */
export async function installRequirements(call: InstallCall, run: Run): Promise<Installed> {
  const [contents, [libraries]] = await Promise.all([find(galaxy, call, run), find(pip, call, run)]);
  const installed: Installed = { env: call.env, roles: [], collections: [] };
  if (contents.length === 0 && !libraries) return installed;

  const toolchain = await findToolchain(call.env, run);
  for (const content of contents) {
    const { file } = await readConfig(call.playbook, run.home, resolveEnv(run, call.env));
    const env = { ...call.env, ANSIBLE_CONFIG: file ?? null };
    const directory = await install({ ...content, toolchain }, { ...call, env }, run);
    installed.roles.push(join(directory, 'roles'));
    installed.collections.push(join(directory, 'collections'));
  }
  if (libraries) {
    const directory = await install({ ...libraries, toolchain }, call, run);
    // Not on PYTHONPATH, where a virtualenv's pip would count them as installed and another Python would load them.
    installed.env = {
      ...forceHook(adoptVirtualenv(toolchain.python, call.env, run), run),
      GRAINYARD_PYTHON_LIBRARIES: directory,
      PATH: prependPath(join(directory, toolchain.pythonName, 'bin'), resolveEnv(run, call.env).PATH),
    };
  }
  return installed;
}

async function find(installer: Installer, { playbook, env }: InstallCall, run: Run): Promise<Wanted[]> {
  const wanted: Wanted[] = [];
  for (const file of installer
    .places(playbook)
    .flatMap((paths) => paths.find((path) => existsSync(path)) ?? [])) {
    const requirements = await installer.read(file, playbook, resolveEnv(run, env));
    if (requirements) wanted.push({ installer, path: relative(playbook.root, file), requirements });
  }
  return wanted;
}

async function install(
  wanted: Wanted & { toolchain: Toolchain },
  call: InstallCall,
  run: Run,
): Promise<string> {
  const { installer, path, requirements, toolchain } = wanted;
  let report = `Using what is cached for ${path}`;

  async function build(directory: string): Promise<void> {
    run.say(`Installing ${path} with ${installer.name}`);
    const file = join(await mkdtemp(join(run.scratch, 'requirements-')), basename(path));
    await writeFile(file, requirements.text, { mode: 0o600 });
    const command = installer.command(file, directory, toolchain);
    // Other environments use the result, so this one's own installs must play no part in it.
    const env = { ...call.env, ...command.env, GRAINYARD_INSTALLS: null };
    const exit = await run.run({ ...command, env, cwd: call.playbook.folder });
    if (exit.exitCode !== 0) {
      const message = `Installing "${path}" ${describeExit(exit).replaceAll(file, path)}`;
      throw new Refusal('invalid', { code: 'requirements_failed', message, hint: installer.hint, path });
    }
    report = `Installed ${path}${requirements.pinned ? '' : ', and cached it for an hour: not every version is pinned'}`;
  }

  const key = await cacheKey(wanted, call, run);
  const directory = await run.cached({
    key,
    build,
    ...(!requirements.pinned && { maxAgeSeconds: unpinnedSeconds }),
  });
  run.say(report);
  return directory;
}
