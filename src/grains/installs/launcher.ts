import { closeSync, constants, existsSync, fstatSync, openSync, readFileSync, realpathSync } from 'node:fs';
import { mkdtemp, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { type EnvChanges, prependPath, resolveEnv } from '../sdk/commands.ts';
import { readEnd } from '../sdk/files.ts';
import { findProgram, parseShebang } from '../sdk/programs.ts';
import type { Workspace } from '../sdk/workspace.ts';
import { forceHook } from './share.ts';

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
export function findLauncher(env: EnvChanges, workspace: Workspace): Launcher | undefined {
  return readLauncher(resolveEnv(workspace, env).PATH ?? '');
}

export function readLauncher(PATH: string): Launcher | undefined {
  const file = findProgram('ansible-playbook', PATH);
  if (!file) return undefined;
  const text = peek(file);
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
  const launcher = findLauncher(env, workspace);
  if (!launcher) return env;
  const adopted = {
    ...adoptVirtualenv(launcher.python, env, workspace),
    GRAINYARD_TOOL_USERBASE: findUserBase(launcher),
  };
  if (!launcher.sealed) return adopted;
  return {
    ...adopted,
    PATH: prependPath(await unseal(launcher, workspace), resolveEnv(workspace, env).PATH),
  };
}

/** The hook leaves virtualenvs alone, as the playbook's own, except the one that Ansible is installed in. */
export function adoptVirtualenv(python: string, env: EnvChanges, workspace: Workspace): EnvChanges {
  const prefix = dirname(dirname(python));
  const settings = peek(join(prefix, 'pyvenv.cfg'));
  if (settings === '') return env;
  const adopted = { ...env, GRAINYARD_TOOL_VIRTUALENV: realpathSync.native(prefix) };
  return /^include-system-site-packages\s*=\s*true/im.test(settings)
    ? adopted
    : forceHook(adopted, workspace);
}

/** After `pip install --user`, Ansible lives apart from its Python, which a run's own HOME keeps from finding it. */
export function findUserBase({ file, python }: Launcher): string | null {
  const base = dirname(dirname(realpathSync.native(file)));
  const isApart = base !== dirname(dirname(python));
  return isApart && existsSync(join(base, 'lib')) ? base : null;
}

/** Gives a folder with copies of the launchers that lack those options. */
async function unseal({ file, python }: Launcher, { scratch }: Workspace): Promise<string> {
  const folder = await mkdtemp(join(scratch, 'launchers-'));
  for (const name of ['ansible-playbook', 'ansible-galaxy']) {
    const launcher = await readEnd(join(dirname(file), name), largestLauncher);
    if (launcher?.whole)
      await writeFile(
        join(folder, name),
        launcher.text.replace(/.*/, () => `#!${python}`),
        { mode: 0o755 },
      );
  }
  return folder;
}

/** For a file whose text no run gets to see. Every run asks, and five trips to the thread pool take far longer than this. */
function peek(path: string): string {
  if (!existsSync(path)) return '';
  // A named pipe would block.
  const file = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
  try {
    const stats = fstatSync(file);
    return stats.isFile() && stats.size <= largestLauncher ? readFileSync(file, 'utf8') : '';
  } finally {
    closeSync(file);
  }
}
