import { mkdtemp } from 'node:fs/promises';
import { join } from 'node:path';
import { Refusal } from '../../../problem.ts';
import { findLauncher } from '../../installs/launcher.ts';
import { describeExit, type EnvChanges } from '../../sdk/commands.ts';
import { readEnd } from '../../sdk/files.ts';
import type { Command, Workspace } from '../../sdk/workspace.ts';

const probe = [
  'import platform, sys, ansible.release',
  'print("python%d.%d" % sys.version_info[:2])',
  'print(ansible.release.__version__, platform.python_version(), platform.machine())',
].join('\n');

/** The Ansible that will run the playbook. */
export interface Toolchain {
  python: string;
  /** Such as `python3.11`. */
  pythonName: string;
  /** Changes with either's version. */
  identity: string;
}

export async function findToolchain(env: EnvChanges, workspace: Workspace): Promise<Toolchain> {
  const python = findLauncher(env, workspace)?.python ?? (await askForPython(env, workspace));
  const answer = await readOutput({ file: python, args: ['-c', probe], env }, workspace);
  return {
    python,
    pythonName: /^python\d+\.\d+$/m.exec(answer)?.[0] ?? '',
    identity: `${python}\n${answer}`,
  };
}

/** Ten times slower than reading the launcher, but it sees through wrappers. */
async function askForPython(env: EnvChanges, workspace: Workspace): Promise<string> {
  const answer = await readOutput({ file: 'ansible-playbook', args: ['--version'], env }, workspace);
  const python = /^\s*python version = .* \((\/.*)\)$/m.exec(answer)?.[1];
  if (!python) throw unknownToolchain('"ansible-playbook --version" does not name it.');
  return python;
}

async function readOutput(command: Command, workspace: Workspace): Promise<string> {
  // An empty folder, because Python would import from the working directory.
  const cwd = await mkdtemp(join(workspace.scratch, 'probe-'));
  const stdout = join(cwd, 'answer');
  const exit = await workspace.run({ ...command, cwd, stdout });
  if (exit.exitCode !== 0) throw unknownToolchain(`"${command.file}" ${describeExit(exit)}`);
  return (await readEnd(stdout, 64 * 1024))?.text ?? '';
}

function unknownToolchain(cause: string): Refusal {
  return new Refusal('invalid', {
    code: 'requirements_failed',
    message: `Ansible's Python could not be found: ${cause}`,
    hint: 'Check that "ansible-playbook --version" works on the agent, with the PATH that env-vars and scripts set.',
  });
}
