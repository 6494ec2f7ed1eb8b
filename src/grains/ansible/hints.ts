import type { TaskFailure } from './events.ts';

/** An error from outside any task has a message alone. */
type Symptom = Partial<TaskFailure> & { message: string; isolated: boolean; unreadVariables?: string };

interface Rule {
  /** Any of these in the message. The first group, if there is one, names the thing at fault. */
  signs: RegExp[];
  only?: (symptom: Symptom) => boolean;
  hint: (name: string, symptom: Symptom) => string;
}

export const noHostsHint =
  'Check the play\'s "hosts" against inventory-file and any --limit. "all" does not include an implicit localhost.';

const supplyVault =
  'List a credential of type vault under the grain\'s "authentication", or write the password from a sensitive parameter in a pre-ansible-run script.';
const forgetKey = 'DELETE …/environments/{id}/host_keys/{host}';
const isUnreachable = ({ unreachable }: Symptom): boolean => unreachable === true;

/** The first that fits is given. */
const rules: Rule[] = [
  {
    signs: [/Host key for (\S+) has changed/],
    hint: (host) =>
      `The host key of ${host} is not the one seen before: the machine was replaced, or another answers in its place. If you expect that, forget the old key with ${forgetKey}, where {host} is ${encodeURIComponent(host)}, and retry.`,
  },
  {
    signs: [/you must install the sshpass program/],
    hint: () =>
      'Before ansible-core 2.19, logging in with a password takes sshpass. Install it on the agent, or use an ssh credential.',
  },
  {
    signs: [
      /Permission denied \([\w,-]+\)/,
      /Too many authentication failures/,
      /Invalid\/incorrect password/,
    ],
    only: isUnreachable,
    hint: (_, symptom) =>
      `${targetOf(symptom)} refused the key or password. List an ssh credential under the grain's "authentication" whose public key is in the user's authorized_keys there, or set ansible_password. The user is ansible_user, or else the credential's username.`,
  },
  {
    // ssh discards what a proxy says while it keeps connections open, and then has no address to name.
    signs: [/UNKNOWN port 65535/],
    only: isUnreachable,
    hint: (_, symptom) =>
      `The bastion or proxy gave no connection to ${targetOf(symptom)}: one of the two is down, or the bastion refused the key, or its host key changed (forget it with ${forgetKey}). To see which, set ANSIBLE_SSH_ARGS to "-o ControlPersist=no" in env-vars.`,
  },
  {
    signs: [/you must have a tty to run sudo/],
    hint: (_, symptom) =>
      `sudo on ${machineOf(symptom)} has "requiretty" set, and pipelining gives it no terminal. Remove that from sudoers, or turn pipelining off: set ansible_pipelining to false for the host, or "pipelining = false" under [connection] in ansible.cfg.`,
  },
  {
    signs: [/Failed to create temporary directory/],
    hint: (_, symptom) =>
      `The user cannot write to their home on ${targetOf(symptom)}. Set ansible_remote_tmp to a folder that they can write to.`,
  },
  {
    signs: [/^/],
    only: isUnreachable,
    hint: (_, symptom) =>
      `The agent could not connect to ${targetOf(symptom)}. Check ansible_host and ansible_port, and that the agent's network reaches them. A host behind a bastion needs ProxyJump in ansible_ssh_common_args; one that is still starting needs wait_for_connection.`,
  },
  {
    signs: [/Missing sudo password/, /sudo: a password is required/],
    hint: (_, symptom) =>
      `sudo asks for a password on ${machineOf(symptom)}. Set ansible_become_password from a sensitive input or parameter, or give the user NOPASSWD in sudoers. If the task needs no privileges, set "become: false" on it.`,
  },
  {
    signs: [/Incorrect sudo password/],
    hint: (_, symptom) =>
      `sudo refused the password on ${machineOf(symptom)}. Correct ansible_become_password.`,
  },
  {
    signs: [/Decryption failed/],
    hint: () =>
      'No vault password of this grain opens the data. Correct the credential or parameter. If the vault was rekeyed after this environment was launched, update the grain to a commit that has the rekeyed files.',
  },
  {
    signs: [/vault password file .* was not found/i, /Could not read vault password file/],
    hint: () =>
      `That file is not in the repository, most likely because .gitignore leaves it out. ${supplyVault}`,
  },
  {
    signs: [/no vault secrets (?:were )?found/i, /A vault password must be specified/],
    hint: () => `Ansible has no vault password. ${supplyVault}`,
  },
  {
    signs: [/' is undefined/],
    only: ({ unreadVariables }) => unreadVariables !== undefined,
    hint: (_, { unreadVariables = '' }) =>
      `Ansible reads ${unreadVariables}/ only when it is beside the playbook or an inventory, and here it is neither. Link it into the playbook's folder, or add an inventory that is beside it with -i in command-arguments.`,
  },
  {
    signs: [/\/var\/run\/ansible\/inputs/],
    only: ({ isolated, ranOn }) => !isolated && ranOn !== 'managed_node',
    hint: () =>
      '/var/run/ansible/inputs exists only in runs with Linux namespaces, and this one has none. Read the file that GRAINYARD_INPUTS_FILE names, which every run has.',
  },
  {
    signs: [/you probably need to set the interpreter/, /The module interpreter '.*' was not found/],
    hint: (_, symptom) =>
      `There is no Python${symptom.interpreter ? ` at ${symptom.interpreter}` : ''} on ${machineOf(symptom)}, and modules need one. Set ansible_python_interpreter to one that is there, or install it first with a "raw" task in a play with "gather_facts: false".`,
  },
  {
    signs: [
      /couldn't resolve module\/action '(\w+\.\w+)\.[\w.]+'/,
      /the role '(\w+\.\w+)\.\w+' was not found/i,
      /(?:lookup|connection) plugin [('](\w+\.\w+)\.[\w.]+[)'] (?:was )?not found/,
      /(?:No (?:filter|test) named|Could not load) ['"](\w+\.\w+)\.[\w.]+['"]/,
      /No module named '?ansible_collections\.(\w+(?:\.\w+)?)/,
    ],
    hint: (collection) =>
      `The collection ${collection} is not installed, or has nothing of that name. List it under "collections" in a requirements.yml beside the playbook.`,
  },
  {
    signs: [/couldn't resolve module\/action '(\w+)'/, /the role '([^']+)' was not found/i],
    hint: (name) =>
      `Ansible knows no "${name}". Check the spelling, or list the role or collection that has it in a requirements.yml beside the playbook.`,
  },
  {
    signs: [
      /Failed to import the required Python library \((.+?)\) on /,
      /No module named '?([\w.]+)/,
      /You need to install "([\w.-]+)"/,
      /\b(boto\w*)(?: and boto\w*)? (?:is |are )?required/,
    ],
    hint: explainLibrary,
  },
  {
    signs: [
      /\[Errno 2\] No such file or directory: b['"](.+?)['"]/,
      /Failed to find required executable "?([^\s"]+)/,
      /^\S*sh: (?:(?:line )?\d+: )?(\S+): (?:command )?not found/m,
    ],
    hint: explainCommand,
  },
];

/** The cause of a failure and its fix, where the failure is of a known kind. */
export function hintFor(symptom: Symptom): string | undefined {
  for (const { signs, only, hint } of rules) {
    const match = signs.map((sign) => sign.exec(symptom.message)).find(Boolean);
    if (match && (only?.(symptom) ?? true)) return explainLocalhost(symptom) + hint(match[1] ?? '', symptom);
  }
  return undefined;
}

/** Comes before another hint and not in its place, since a tunnel's end is rightly reached this way. */
function explainLocalhost(symptom: Symptom): string {
  const target = targetOf(symptom);
  if (symptom.connection !== 'ssh' || !['localhost', '127.0.0.1'].includes(target)) return '';
  return `${target} was reached over SSH, because a connection, address, port or user is set for it. To run on the agent itself, give that host "ansible_connection: local", and keep ansible_connection out of the grain's inputs. If SSH is meant: `;
}

function explainLibrary(library: string, symptom: Symptom): string {
  const python = symptom.interpreter ? ` (${symptom.interpreter})` : '';
  const cause = `The Python library ${library} is missing on ${machineOf(symptom)}${python}.`;
  return symptom.ranOn === 'managed_node' || symptom.ranOn === 'unknown'
    ? `${cause} Install it there in an earlier task. If the task only calls an API, add "delegate_to: localhost" and list the library in a requirements.txt beside the playbook, which serves the control node alone.`
    : `${cause} List its package in a requirements.txt beside the playbook.`;
}

function explainCommand(command: string, symptom: Symptom): string {
  const cause = `The command ${command} was not found on ${machineOf(symptom)}.`;
  return symptom.ranOn === 'managed_node' || symptom.ranOn === 'unknown'
    ? `${cause} Install it there or give its full path. If it is on the agent, add "delegate_to: localhost".`
    : `${cause} Install it on the agent or in a pre-ansible-run script, or give its full path. If it is on another machine, run the task on that host.`;
}

function machineOf(symptom: Symptom): string {
  if (symptom.ranOn === 'unknown') return `the machine that ran the task for ${targetOf(symptom)}`;
  return symptom.ranOn === 'managed_node'
    ? `the managed node ${targetOf(symptom)}`
    : 'the control node, the agent';
}

function targetOf({ delegatedTo, host }: Symptom): string {
  return delegatedTo ?? host ?? 'the host';
}
