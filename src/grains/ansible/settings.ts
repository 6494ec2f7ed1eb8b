import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Config, Setting } from './config.ts';

const plugins = fileURLToPath(new URL('./plugins', import.meta.url));

const ansibleHome: Setting = ['ANSIBLE_HOME', 'defaults.home'];
const rolesPath: Setting = ['ANSIBLE_ROLES_PATH', 'defaults.roles_path'];
const callbackPath: Setting = ['ANSIBLE_CALLBACK_PLUGINS', 'defaults.callback_plugins'];
const collectionsPath: Setting = [
  'ANSIBLE_COLLECTIONS_PATH',
  'defaults.collections_path',
  'defaults.collections_paths',
];
const inventoryPlugins: Setting = ['ANSIBLE_INVENTORY_ENABLED', 'inventory.enable_plugins'];
const sshArguments: Setting = ['ANSIBLE_SSH_ARGS', 'ssh_connection.ssh_args'];
export const logPath: Setting = ['ANSIBLE_LOG_PATH', 'defaults.log_path'];

const stockSshArguments = '-C -o ControlMaster=auto -o ControlPersist=60s';

interface Places {
  /** Of the checkout. */
  root: string;
  log: string;
  sshConfig: string;
  sockets: string;
}

/** Our settings, as environment variables. Those outrank ansible.cfg, so each keeps what the author has set. */
export function settingsFor(
  config: Config,
  { root, log, sshConfig, sockets }: Places,
): Record<string, string> {
  const home = config.paths(ansibleHome)?.[0] ?? '~/.ansible';
  const extend = (setting: Setting, stock: string[], ours: string[]): Record<string, string> => {
    const theirs = config.paths(setting);
    return { [setting[0]]: (theirs ? [...theirs, ...ours] : [...ours, ...stock]).join(':') };
  };
  const unlessSet = (setting: Setting, value: string): Record<string, string> =>
    config.get(setting) === undefined ? { [setting[0]]: value } : {};
  const enabled = config.get(inventoryPlugins);

  return {
    ...(config.file && { ANSIBLE_CONFIG: config.file }),
    ...extend(
      rolesPath,
      [`${home}/roles`, '/usr/share/ansible/roles', '/etc/ansible/roles'],
      [join(root, 'roles')],
    ),
    ...extend(
      collectionsPath,
      [`${home}/collections`, '/usr/share/ansible/collections'],
      [join(root, 'collections'), plugins],
    ),
    ...extend(
      callbackPath,
      [`${home}/plugins/callback`, '/usr/share/ansible/plugins/callback'],
      [join(plugins, 'callback')],
    ),
    ...(enabled !== undefined && !/\byaml\b/.test(enabled) && { [inventoryPlugins[0]]: `${enabled},yaml` }),
    // Of several -F options ssh takes the last, so the author's own still wins.
    [sshArguments[0]]: `-F ${JSON.stringify(sshConfig)} ${config.get(sshArguments) ?? stockSshArguments}`,
    ...unlessSet(['ANSIBLE_SSH_CONTROL_PATH_DIR', 'ssh_connection.control_path_dir'], sockets),
    ...unlessSet(logPath, log),
    ...unlessSet(['ANSIBLE_INVENTORY_ANY_UNPARSED_IS_FAILED', 'inventory.any_unparsed_is_failed'], 'true'),
    // Having no inventory is ordinary for a grain.
    ...unlessSet(['ANSIBLE_INVENTORY_UNPARSED_WARNING', 'inventory.inventory_unparsed_warning'], 'false'),
    ...unlessSet(['ANSIBLE_LOCALHOST_WARNING', 'defaults.localhost_warning'], 'false'),
  };
}

/** OpenSSH ignores HOME, and would otherwise use the keys, configuration and known hosts of the agent's user. */
export function sshConfigFor(home: string): string {
  const own = (name: string): string => JSON.stringify(join(home, '.ssh', name));
  return [
    `Include ${own('config')}`,
    'Host *',
    '  StrictHostKeyChecking accept-new',
    `  UserKnownHostsFile ${own('known_hosts')}`,
    ...['id_ed25519', 'id_ecdsa', 'id_rsa'].map((key) => `  IdentityFile ${own(key)}`),
    '  Include /etc/ssh/ssh_config',
    '',
  ].join('\n');
}
