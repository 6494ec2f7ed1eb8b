import { ensureAnsible } from './setup/ansible.js';
import { ensureSources } from './setup/outputs.js';

ensureSources();
if (!ensureAnsible()) process.exit(1);
(await import('tsx/esm/api')).register();
await import('./demo/main.ts');
