import { fileURLToPath } from 'node:url';

const script = fileURLToPath(new URL('./deny_calls.py', import.meta.url));

const DENIED_CALLS = {
  'this machine': [],
  'a plain container': ['unshare', 'mount'],
  // AppArmor lets a user make a namespace, and do nothing in it.
  'Ubuntu 24.04': ['mount'],
  'a machine with no isolation': ['unshare', 'mount', 'landlock_create_ruleset'],
};

export type Machine = keyof typeof DENIED_CALLS;

/** The program and arguments that run a command with the system calls that such a machine allows. */
export function commandOn(machine: Machine, file: string, args: string[]): [string, string[]] {
  const denied = DENIED_CALLS[machine].join();
  return denied === '' ? [file, args] : ['python3', [script, denied, file, ...args]];
}
