import { fileURLToPath } from 'node:url';

const script = fileURLToPath(new URL('./deny_calls.py', import.meta.url));

const DENIED_CALLS = {
  'this machine': [],
  'a plain container': ['unshare', 'mount'],
  // AppArmor lets a user make a namespace, and do nothing in it.
  'Ubuntu 24.04': ['mount'],
  'a machine with no isolation': ['unshare', 'mount', 'landlock_create_ruleset'],
};

/** A list is a command that runs another elsewhere, such as in a network namespace. */
export type Machine = keyof typeof DENIED_CALLS | string[];

/** The program and arguments that run a command with the system calls that such a machine allows. */
export function commandOn(machine: Machine, file: string, args: string[]): [string, string[]] {
  if (Array.isArray(machine)) return [machine[0], [...machine.slice(1), file, ...args]];
  const denied = DENIED_CALLS[machine].join();
  return denied === '' ? [file, args] : ['python3', [script, denied, file, ...args]];
}
