import { Refusal } from '../../problem.ts';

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

export function toolMissing(file: string): Refusal {
  return new Refusal('invalid', {
    code: 'tool_missing',
    message: `The agent has no "${file}" on its PATH.`,
    hint: `${howToInstall.get(file) ?? "Install it on the agent's machine."} If the grain sets PATH in env-vars, check that too.`,
  });
}
