import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { EnvChanges } from '../../sdk/commands.ts';
import type { Command } from '../../sdk/workspace.ts';
import type { Ssh } from '../../ssh/open.ts';
import { type Playbook, projectOf } from '../playbook.ts';
import type { Requirements } from './files.ts';
import { readGalaxyRequirements } from './read-galaxy.ts';
import { readPipRequirements } from './read-pip.ts';
import type { Toolchain } from './toolchain.ts';

const runPip = fileURLToPath(new URL('./run_pip.py', import.meta.url));

export interface InstallCall {
  playbook: Playbook;
  /** As the step's scripts left it. */
  env: EnvChanges;
  ssh: Ssh;
}

export interface Installer {
  name: string;
  /** Of each list of paths, the first that exists is installed. */
  places: (playbook: Playbook) => string[][];
  read: (file: string, playbook: Playbook, env: Record<string, string>) => Promise<Requirements | undefined>;
  /** The variables and files, from the run's home, that can change what it installs. */
  variables: RegExp;
  files: string[];
  command: (file: string, directory: string, toolchain: Toolchain) => Command;
  hint: string;
}

export const galaxy: Installer = {
  name: 'ansible-galaxy',
  places: (playbook) =>
    [...new Set([playbook.folder, projectOf(playbook), playbook.root])].flatMap((folder) =>
      ['.', 'roles', 'collections'].map((inner) =>
        ['yml', 'yaml'].map((ending) => join(folder, inner, `requirements.${ending}`)),
      ),
    ),
  read: readGalaxyRequirements,
  variables: /^ANSIBLE_(GALAXY_.*|CONFIG)$/,
  files: ['.ansible/galaxy_token'],
  // Both paths are the empty directory alone, because it skips whatever it finds installed.
  command: (file, directory) => ({
    file: 'ansible-galaxy',
    args: ['install', '--role-file', file],
    env: {
      ANSIBLE_ROLES_PATH: join(directory, 'roles'),
      ANSIBLE_COLLECTIONS_PATH: join(directory, 'collections'),
      ANSIBLE_COLLECTIONS_PATHS: null,
      ANSIBLE_COLLECTIONS_SCAN_SYS_PATH: 'false',
      ANSIBLE_GALAXY_DISPLAY_PROGRESS: 'false',
    },
  }),
  hint: 'Check each name and version, and that the agent can reach its server. A private one needs a token in env-vars or ansible.cfg, or an "ssh" credential.',
};

export const pip: Installer = {
  name: 'pip',
  places: ({ folder }) => [[join(folder, 'requirements.txt')]],
  read: readPipRequirements,
  variables: /^PIP_/,
  files: ['/etc/pip.conf', '/etc/xdg/pip/pip.conf', '.pip/pip.conf', '.config/pip/pip.conf'],
  command: (file, directory, { python, pythonName }) => ({
    file: python,
    args: [runPip, 'install', '--no-user', '--target', join(directory, pythonName), '--requirement', file],
    env: {
      PIP_PREFIX: null,
      PIP_ROOT: null,
      PIP_REQUIRE_VIRTUALENV: 'false',
      PIP_DISABLE_PIP_VERSION_CHECK: 'true',
      PIP_NO_INPUT: 'true',
      PIP_PROGRESS_BAR: 'off',
      PIP_ROOT_USER_ACTION: 'ignore',
    },
  }),
  hint: 'Check each name and version, that the agent has pip ("apt install python3-pip"), and that it can reach the index. PIP_INDEX_URL in env-vars names another.',
};
