import path from 'node:path';
import { ensureTool } from './tools.js';

/**
 * The path of one of the checkers for the Python under src/.
 * @param {'ruff' | 'mypy'} name
 * @returns {string}
 */
export function ensurePythonChecker(name) {
  const bin = ensureTool({ name, program: name, directory: name, sources: ['pip', 'conda-forge'] });
  if (bin) return path.join(bin, name);
  console.error(`Cannot install ${name}: that takes python3 with venv and pip, or micromamba.`);
  process.exit(1);
}
