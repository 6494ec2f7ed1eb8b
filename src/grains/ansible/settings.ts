import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { z } from 'zod';
import { Refusal } from '../../problem.ts';
import type { Config, Setting } from './config.ts';
import { listOptions, loginOptions } from './options.ts';
import type { Ssh } from '../ssh/open.ts';
import { type Playbook, projectOf } from './playbook.ts';

const plugins = fileURLToPath(new URL('./plugins', import.meta.url));

const ansibleHome: Setting = ['ANSIBLE_HOME', 'defaults.home'];
const rolesPath: Setting = ['ANSIBLE_ROLES_PATH', 'defaults.roles_path'];
const callbackPath: Setting = ['ANSIBLE_CALLBACK_PLUGINS', 'defaults.callback_plugins'];
const collectionsPath: Setting = [
  'ANSIBLE_COLLECTIONS_PATH',
  'ANSIBLE_COLLECTIONS_PATHS',
  'defaults.collections_path',
  'defaults.collections_paths',
];
const inventoryPlugins: Setting = ['ANSIBLE_INVENTORY_ENABLED', 'inventory.enable_plugins'];
const sshArguments: Setting = ['ANSIBLE_SSH_ARGS', 'ssh_connection.ssh_args'];
const controlPath: Setting = ['ANSIBLE_SSH_CONTROL_PATH', 'ssh_connection.control_path'];
const paramikoAutoAdd: Setting = [
  'ANSIBLE_PARAMIKO_HOST_KEY_AUTO_ADD',
  'paramiko_connection.host_key_auto_add',
];
const pipelining: Setting = [
  'ANSIBLE_PIPELINING',
  'defaults.pipelining',
  'connection.pipelining',
  'ssh_connection.pipelining',
];

const loginSettings: Setting[] = [
  ['ANSIBLE_TRANSPORT', 'defaults.transport'],
  ['ANSIBLE_REMOTE_PORT', 'defaults.remote_port'],
  ['ANSIBLE_REMOTE_USER', 'defaults.remote_user'],
  ['ANSIBLE_PRIVATE_KEY_FILE', 'defaults.private_key_file'],
  ['ANSIBLE_SSH_COMMON_ARGS', 'ssh_connection.ssh_common_args'],
  ['ANSIBLE_SSH_EXTRA_ARGS', 'ssh_connection.ssh_extra_args'],
];
const redirectsSsh = /(?:^|\s)-[FpJl]|\b(?:Port|HostName|User|Proxy(?:Jump|Command))[= ]/i;

const stockSshArguments = '-C -o ControlMaster=auto -o ControlPersist=60s';

/** Further folders in which to look for roles and collections. */
export interface Installed {
  roles: string[];
  collections: string[];
}

interface Places {
  playbook: Playbook;
  installed: Installed;
  ssh: Ssh;
  /** The home of the agent's user, when the run may use what is in it. */
  userHome: string | undefined;
}

/** Our settings, as environment variables. Those outrank ansible.cfg, so each keeps what the author has set. */
export function settingsFor(
  config: Config,
  { playbook, installed, ssh, userHome }: Places,
): Record<string, string> {
  const home = config.paths(ansibleHome)?.[0] ?? '~/.ansible';
  const extend = (setting: Setting, stock: string[], ours: string[]): Record<string, string> => {
    const theirs = config.paths(setting);
    return { [setting[0]]: (theirs ? [...theirs, ...ours] : [...ours, ...stock]).join(':') };
  };
  const unlessSet = (setting: Setting, value: string): Record<string, string> =>
    config.get(setting) === undefined ? { [setting[0]]: value } : {};
  const ofUser = (name: string): string[] => (userHome ? [join(userHome, '.ansible', name)] : []);
  const inProject = (name: string): string[] =>
    [...new Set([projectOf(playbook), playbook.root])].map((folder) => join(folder, name));
  const enabled = config.get(inventoryPlugins);

  return {
    ...(config.file && { ANSIBLE_CONFIG: config.file }),
    ...extend(
      rolesPath,
      [`${home}/roles`, '/usr/share/ansible/roles', '/etc/ansible/roles'],
      [...inProject('roles'), ...installed.roles, ...ofUser('roles')],
    ),
    ...extend(
      collectionsPath,
      [`${home}/collections`, '/usr/share/ansible/collections'],
      [...inProject('collections'), plugins, ...installed.collections, ...ofUser('collections')],
    ),
    ...extend(
      callbackPath,
      [`${home}/plugins/callback`, '/usr/share/ansible/plugins/callback'],
      [join(plugins, 'callback')],
    ),
    ...(enabled !== undefined && !/\byaml\b/.test(enabled) && { [inventoryPlugins[0]]: `${enabled},yaml` }),
    ...sshSettingsFor(config, ssh),
    // ANSIBLE_SSH_PIPELINING and a host's variables outrank this by themselves.
    ...unlessSet(pipelining, 'true'),
    ...unlessSet(['ANSIBLE_INVENTORY_ANY_UNPARSED_IS_FAILED', 'inventory.any_unparsed_is_failed'], 'true'),
    // As for `ssh`, a host's first key is accepted, and then it alone.
    // `grainyard_login.py` renames this one, because ansible-core 2.17 to 2.19 warn if they start with its real name.
    ...(config.get(paramikoAutoAdd) === undefined && { GRAINYARD_PARAMIKO_AUTO_ADD: 'true' }),
    ...unlessSet(['ANSIBLE_HOST_KEY_AUTO_ADD', 'paramiko_connection.host_key_auto_add'], 'true'),
    // Having no inventory is ordinary for a grain.
    ...unlessSet(['ANSIBLE_INVENTORY_UNPARSED_WARNING', 'inventory.inventory_unparsed_warning'], 'false'),
    ...unlessSet(['ANSIBLE_LOCALHOST_WARNING', 'defaults.localhost_warning'], 'false'),
  };
}

/** Whether the author has said how to log in. Then an inventory's `localhost` is reached that way, as through a tunnel. */
export function saysHowToConnect(config: Config, args: string[]): boolean {
  return (
    listOptions(args).some(({ option }) => loginOptions.includes(option)) ||
    loginSettings.some((setting) => config.get(setting)) ||
    redirectsSsh.test(config.get(sshArguments) ?? '')
  );
}

/** Whether hosts get sessions: see `plugins/grainyard_ssh`. */
export function wantsSessions({ GRAINYARD_SSH_SESSIONS: setting }: Record<string, string>): boolean {
  const wanted = z.stringbool().safeParse(setting?.trim() || 'true');
  if (wanted.success) return wanted.data;
  throw new Refusal('invalid', {
    code: 'invalid_setting',
    message: `GRAINYARD_SSH_SESSIONS must be true or false, not ${JSON.stringify(setting)}.`,
    hint: "Correct it in the grain's env-vars, or in the agent's environment.",
  });
}

/** The place of control sockets is not the author's to choose: any run that finds one is logged in. */
function sshSettingsFor(config: Config, ssh: Ssh): Record<string, string> {
  const theirs = (config.get(sshArguments) ?? stockSshArguments)
    .replace(/(?<=ControlPath[= ]["']?)(?!none\b)[^\s"']+/gi, () => `${ssh.sockets}/%C`)
    .replace(/(?<=(?:^|\s)-F\s+)[^\s"']+/g, (name) => JSON.stringify(config.locate(name) ?? name));
  return {
    // For an ssh_executable that is not found through PATH.
    [sshArguments[0]]: `-F ${JSON.stringify(ssh.config)} ${theirs}`,
    ANSIBLE_SSH_CONTROL_PATH_DIR: ssh.sockets,
    ANSIBLE_PERSISTENT_CONTROL_PATH_DIR: ssh.sockets,
    // Not by way of the folder above, in which Ansible resolves links.
    ...(config.get(controlPath) !== 'none' && { [controlPath[0]]: `${ssh.sockets}/%%C` }),
  };
}
