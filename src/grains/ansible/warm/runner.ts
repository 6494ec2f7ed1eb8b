import { fileURLToPath } from 'node:url';
import { findLauncher, findUserBase, type Launcher } from '../../installs/launcher.ts';
import { hookFolder } from '../../installs/share.ts';
import { resolveEnv } from '../../sdk/commands.ts';
import type { Command, Workspace } from '../../sdk/workspace.ts';

const preloader = fileURLToPath(new URL('./preloader', import.meta.url));
const plugins = fileURLToPath(new URL('../plugins', import.meta.url));

const locale = /^(LANG|LC_[A-Z]+)$/;
/** What Python, the loader and the libraries under them read once, as they start. */
const readAtStart = /^(_?PYTHON|LD_|MALLOC_|OPENSSL_|CRYPTOGRAPHY_|GLIBC_TUNABLES$|LOCPATH$|GCONV_PATH$)/;

/** The launcher that the agent keeps warm, or why it keeps none. */
export type Warmth = Launcher | string;

/** Comes before the run's first command. */
export async function warmUp(workspace: Workspace): Promise<Warmth> {
  const launcher = findLauncher({}, workspace);
  if (!launcher) return 'ansible-playbook is not a Python script';
  const env = {
    // Not the rest: a proxy's address, or a variable that the agent passes on, may be a secret.
    ...Object.fromEntries(Object.entries(workspace.env).filter(([name]) => locale.test(name))),
    PYTHONUSERBASE: findUserBase(launcher) ?? '/dev/null',
  };
  const args = [launcher.file, plugins];
  return (await workspace.warmUp({ python: launcher.python, preloader, args, env })) ?? launcher;
}

/** Gives the command in its warm form, unless that could behave differently. The log tells which it was. */
export function preferWarm(command: Command, warmth: Warmth, workspace: Workspace): Command {
  const launcher = findLauncher(command.env, workspace);
  const objection =
    typeof warmth === 'string'
      ? warmth
      : (compareLaunchers(warmth, launcher) ??
        compareVariables(workspace.env, resolveEnv(workspace, command.env)));
  if (launcher && objection === undefined) return { ...command, file: launcher.file, warm: true };
  workspace.say(`Cold start: ${String(objection)}.`);
  return command;
}

function compareLaunchers(warm: Launcher, wanted: Launcher | undefined): string | undefined {
  // A run gets a copy of a sealed one.
  const isSame = wanted?.python === warm.python && (warm.sealed || wanted.file === warm.file);
  if (!isSame) return 'PATH leads to another ansible-playbook';
  return wanted.hasOptions ? 'ansible-playbook starts Python with options' : undefined;
}

function compareVariables(agent: Workspace['env'], wanted: Record<string, string>): string | undefined {
  const differing = Object.keys({ ...agent, ...wanted }).find((name) => {
    if (locale.test(name)) return agent[name] !== wanted[name];
    // The warm runner follows these two.
    if (name === 'PYTHONUSERBASE' || (name === 'PYTHONPATH' && wanted[name] === hookFolder)) return false;
    return readAtStart.test(name) && name in wanted;
  });
  return differing && `the run sets ${differing}`;
}
