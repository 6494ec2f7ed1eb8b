import { ensureAnsible } from './setup/ansible.js';
import { become, packageBin } from './setup/commands.js';
import { ensureSources } from './setup/outputs.js';

ensureSources();
ensureAnsible();
const { build } = await import('vite');
await build({ build: { watch: {} } });
// Unfinished migrations must not reach the data of a server in real use.
process.env.GRAINYARD_DATA_DIR ||= '.dev-data';
const watch = ['watch', '--clear-screen=false', 'src/cli/main.ts'];
await become(packageBin('tsx'), [...watch, 'serve', ...process.argv.slice(2)]);
