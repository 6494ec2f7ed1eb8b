import { readLauncher } from '../installs/launcher.ts';
import type { Tool } from '../tool.ts';

const PRINT_VERSION = 'from ansible.release import __version__; print(__version__)';

export const ansiblePlaybook: Tool = {
  program: 'ansible-playbook',
  async askVersion(file, ask, path) {
    // `--version` loads most of Ansible, so its Python is asked first.
    const launcher = readLauncher(path);
    const version = launcher ? await ask(launcher.python, ['-c', PRINT_VERSION]) : '';
    return version || ask(file, ['--version']);
  },
};
