import { packageBin, run } from './setup/commands.js';
import { ensureSources } from './setup/outputs.js';
import { ensurePythonChecker } from './setup/python.js';

ensureSources();
run(packageBin('eslint'), ['--max-warnings=0']);
run(packageBin('depcruise'), ['src']);
run(packageBin('redocly'), ['lint', '--config=openapi/redocly.yaml', 'openapi/openapi.json'], {
  REDOCLY_TELEMETRY: 'off',
  REDOCLY_SUPPRESS_UPDATE_NOTICE: 'true',
});
run(ensurePythonChecker('ruff'), ['check', 'src']);
run(ensurePythonChecker('mypy'), []);
