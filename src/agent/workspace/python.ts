import { execa } from 'execa';
import { Refusal } from '../../problem.ts';

const found = new Map<string | undefined, Promise<string>>();

/** The interpreter behind `python3`, looked up once: a version manager's stand-in is slow to start. */
export function findPython(env: Record<string, string>): Promise<string> {
  let python = found.get(env.PATH);
  if (!python) {
    python = askPython(env);
    found.set(env.PATH, python);
    python.catch(() => found.delete(env.PATH));
  }
  return python;
}

async function askPython(env: Record<string, string>): Promise<string> {
  const script = 'import os, sys; print(os.path.realpath(sys.executable))';
  const result = await execa('python3', ['-I', '-S', '-c', script], { env, extendEnv: false, reject: false });
  if (result.code === 'ENOENT') throw toolMissing('python3');
  if (result.failed) throw new Error(`python3 does not work: ${result.stderr}`, { cause: result });
  return result.stdout.slice(result.stdout.lastIndexOf('\n') + 1);
}

const howToInstall = new Map([
  ['python3', 'Install Python 3.9 or later, for example with "apt install python3".'],
  ['ansible-playbook', 'Install it with "pipx install ansible-core" or "apt install ansible-core".'],
]);

/** Explains why the system would not start `file`. `path` is the file or directory that its error names. */
export function notStarted(file: string, error: { errno: string; message: string; path: string }): Refusal {
  const { errno, message, path } = error;
  if (errno === 'ENOENT' && path === file) return toolMissing(file);
  return new Refusal('invalid', {
    code: 'command_not_started',
    message: `"${file}" could not be started: ${message}${['', file].includes(path) ? '' : ` (${path})`}.`,
    ...(errno === 'E2BIG' && {
      hint: 'An argument or environment variable is too long for the system. Pass that value as an input.',
    }),
  });
}

function toolMissing(file: string): Refusal {
  return new Refusal('invalid', {
    code: 'tool_missing',
    message: `The agent has no "${file}" on its PATH.`,
    hint: `${howToInstall.get(file) ?? "Install it on the agent's machine."} If the grain sets PATH in env-vars, check that too.`,
  });
}
