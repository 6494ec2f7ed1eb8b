import { ensureAnsible } from './setup/ansible.js';
import { become } from './setup/commands.js';
import { ensureBuild } from './setup/outputs.js';

ensureBuild();
ensureAnsible();
// npm moves to the package's root, but a relative --data-dir means where the user stands.
process.chdir(process.env.INIT_CWD ?? '.');
await become('dist/cli/main.js', ['serve', ...process.argv.slice(2)]);
