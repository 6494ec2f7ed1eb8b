import { TESTED_ANSIBLES } from './setup/ansible.js';
import { become, packageBin } from './setup/commands.js';
import { ensureBuild } from './setup/outputs.js';
import { ensureTool } from './setup/tools.js';

ensureBuild();
for (const ansible of TESTED_ANSIBLES.slice(0, 1)) ensureTool(ansible);
process.env.FAULTS = 'long';
await become(packageBin('vitest'), [
  'run',
  '--no-file-parallelism',
  'test/faults/harness.test.ts',
  'test/faults/restart.test.ts',
]);
