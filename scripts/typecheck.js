import { packageBin, run } from './setup/commands.js';
import { ensureSources } from './setup/outputs.js';

ensureSources();
run(packageBin('tsc'), ['--noEmit']);
run(packageBin('tsc'), ['--project', 'src/client', '--noEmit']);
run(packageBin('tsc'), ['--project', 'src/portal']);
run(packageBin('tsc'), ['--project', 'scripts']);
