import { packageBin, run } from './setup/commands.js';
import { ensurePackages } from './setup/packages.js';
import { ensurePythonChecker } from './setup/python.js';

const onlyCheck = process.argv.includes('--check');

ensurePackages();
run(packageBin('prettier'), [onlyCheck ? '--check' : '--write', '--log-level=warn', '.']);
run(ensurePythonChecker('ruff'), ['format', ...(onlyCheck ? ['--check'] : []), 'src']);
