import { existsSync } from 'node:fs';
import { copyFile, mkdir, mkdtemp, rename, rm, symlink } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { type EnvChanges, prependPath, resolveEnv } from '../sdk/commands.ts';
import type { Workspace } from '../sdk/workspace.ts';

export const hookFolder = fileURLToPath(new URL('./startup', import.meta.url));

/** Asking which Pythons the agent has would cost a process each. The one with no version is for macOS's frameworks. */
const pythons = ['python', ...Array.from({ length: 16 }, (_, index) => `python3.${String(index + 7)}`)];

interface SharedInstalls {
  env: EnvChanges;
  /** Where `ansible-galaxy` puts them. */
  roles: string;
  collections: string;
}

/**
 * Makes `pip3 install` and `ansible-galaxy install` serve the environment's later runs, and no one else.
 * Python finds our start-up hook among the user's packages, so PYTHONPATH stays as it is.
 */
export async function shareInstalls(env: EnvChanges, workspace: Workspace): Promise<SharedInstalls> {
  const installs = join(workspace.shared, 'installs');
  if (!existsSync(installs)) await createInstalls(installs);
  return {
    env: {
      PYTHONUSERBASE: join(installs, 'python'),
      ...env,
      GRAINYARD_INSTALLS: installs,
      PATH: prependPath(join(installs, 'python', 'bin'), resolveEnv(workspace, env).PATH),
    },
    roles: join(installs, 'roles'),
    collections: join(installs, 'collections'),
  };
}

/** Loads the hook in every Python, also in one that ignores the user's packages. */
export function forceHook(env: EnvChanges, workspace: Workspace): EnvChanges {
  return { ...env, PYTHONPATH: prependPath(hookFolder, resolveEnv(workspace, env).PYTHONPATH) };
}

/** Made aside and then renamed, so that a parallel run sees all of it or none. */
async function createInstalls(installs: string): Promise<void> {
  const draft = await mkdtemp(`${installs}-`);
  const create = (...names: string[]): Promise<unknown> => mkdir(join(draft, ...names), { recursive: true });
  // Ansible drops, as it starts, a collections path that has no ansible_collections.
  await Promise.all([create('roles'), create('collections', 'ansible_collections'), create('python', 'bin')]);
  await copyFile(join(hookFolder, 'sitecustomize.py'), join(draft, 'python', 'hook.py'));
  await Promise.all(
    pythons.map(async (python) => {
      const packages = join('python', 'lib', python, 'site-packages');
      await create(packages);
      await symlink('../../../hook.py', join(draft, packages, 'usercustomize.py'));
    }),
  );
  try {
    await rename(draft, installs);
  } catch (error) {
    await rm(draft, { recursive: true, force: true });
    if (!existsSync(installs)) throw error;
  }
}
