import { packageBin, run } from './setup/commands.js';
import { ensureSources } from './setup/outputs.js';
import { ensurePythonChecker } from './setup/python.js';

ensureSources();
run(packageBin('eslint'), ['--max-warnings=0']);
run(ensurePythonChecker('ruff'), ['check', 'src']);
run(ensurePythonChecker('mypy'), []);
