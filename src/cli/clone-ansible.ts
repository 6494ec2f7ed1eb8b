import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { findInstalled } from '../grains/sdk/tool.ts';

const CLONE_TOOLS = fileURLToPath(new URL('../../.tools', import.meta.url));
/** In the order that scripts/setup/ansible.js prefers them. */
const FOLDERS = [
  ...['2.20', '2.19', '2.17', '2.16', '2.15', '2.14'].map((release) => `ansible-${release}`),
  'ansible',
];

/** A PATH with no Ansible gains the one that the npm scripts installed, so that `npm link` gives a working command. */
export async function withCloneAnsible(path: string, tools = CLONE_TOOLS): Promise<string> {
  if (await hasAnsible(path)) return path;
  for (const folder of FOLDERS) {
    const bin = join(tools, folder, 'bin');
    // Last, so that the Python and other programs beside it hide none of the machine's.
    if (await hasAnsible(bin)) return [path, bin].join(delimiter);
  }
  return path;
}

async function hasAnsible(path: string): Promise<boolean> {
  return (await findInstalled({ program: 'ansible-playbook' }, path)).length > 0;
}
