import { existsSync } from 'node:fs';
import { mkdtemp, realpath, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { findProgram } from '../programs.ts';
import { prependPath, resolveEnv, type EnvChanges } from '../commands.ts';
import { forceHook } from './share.ts';
import { parseShebang } from '../shebang.ts';
import type { Workspace } from '../workspace.ts';
import { readEnd } from '../files.ts';

const largestLauncher = 256 * 1024;

/** The `ansible-playbook` on PATH. */
export interface Launcher {
  file: string;
  python: string;
  /** It starts Python with an option that ignores PYTHONPATH or the user's packages. */
  sealed: boolean;
  hasOptions: boolean;
}

/** Reads files and starts no process. Undefined when there is none, or a wrapper stands in, as with pyenv. */
export function findLauncher(env: EnvChanges, workspace: Workspace): Promise<Launcher | undefined> {
  return readLauncher(resolveEnv(workspace, env).PATH ?? '');
}

export async function readLauncher(PATH: string): Promise<Launcher | undefined> {
  const file = findProgram('ansible-playbook', PATH);
  if (!file) return undefined;
  const text = await readText(file);
  // pip writes this second line when Python's path is too long for the first, or has a space.
  const viaShell = /^#!\/bin\/sh\n'''exec' (?:"([^"$]+)"|(\/\S+))/.exec(text);
  const shebang = parseShebang(text);
  const program = viaShell?.[1] ?? viaShell?.[2] ?? shebang?.program ?? '';
  if (!basename(program).startsWith('python')) return undefined;
  const python = program.includes('/') ? program : findProgram(program, PATH);
  const sealed = shebang?.args.some((option) => /^-\w*[EIs]/.test(option)) ?? false;
  return python ? { file, python, sealed, hasOptions: Boolean(shebang?.args.length) } : undefined;
}

/** Lets Ansible's Python see the environment's installs. It must also still see Ansible. */
export async function openToInstalls(env: EnvChanges, workspace: Workspace): Promise<EnvChanges> {
  const launcher = await findLauncher(env, workspace);
  if (!launcher) return env;
  const adopted = {
    ...(await adoptVirtualenv(launcher.python, env, workspace)),
    GRAINYARD_TOOL_USERBASE: await findUserBase(launcher),
  };
  if (!launcher.sealed) return adopted;
  return {
    ...adopted,
    PATH: prependPath(await unseal(launcher, workspace), resolveEnv(workspace, env).PATH),
  };
}

/** The hook leaves virtualenvs alone, as the playbook's own, except the one that Ansible is installed in. */
export async function adoptVirtualenv(
  python: string,
  env: EnvChanges,
  workspace: Workspace,
): Promise<EnvChanges> {
  const prefix = dirname(dirname(python));
  const settings = await readText(join(prefix, 'pyvenv.cfg'));
  if (settings === '') return env;
  const adopted = { ...env, GRAINYARD_TOOL_VIRTUALENV: await realpath(prefix) };
  return /^include-system-site-packages\s*=\s*true/im.test(settings)
    ? adopted
    : forceHook(adopted, workspace);
}

/** After `pip install --user`, Ansible lives apart from its Python, which a run's own HOME keeps from finding it. */
export async function findUserBase({ file, python }: Launcher): Promise<string | null> {
  const base = dirname(dirname(await realpath(file)));
  const isApart = base !== dirname(dirname(python));
  return isApart && existsSync(join(base, 'lib')) ? base : null;
}

/** Gives a folder with copies of the launchers that lack those options. */
async function unseal({ file, python }: Launcher, { scratch }: Workspace): Promise<string> {
  const folder = await mkdtemp(join(scratch, 'launchers-'));
  for (const name of ['ansible-playbook', 'ansible-galaxy']) {
    const text = await readText(join(dirname(file), name));
    if (text)
      await writeFile(
        join(folder, name),
        text.replace(/.*/, () => `#!${python}`),
        { mode: 0o755 },
      );
  }
  return folder;
}

async function readText(file: string): Promise<string> {
  const content = await readEnd(file, largestLauncher);
  return content?.whole ? content.text : '';
}
