import { become, packageBin } from './setup/commands.js';
import { ensureBuild } from './setup/outputs.js';

ensureBuild();
process.env.FAULTS = 'long';
await become(packageBin('vitest'), ['run', 'test/faults/harness.test.ts']);
