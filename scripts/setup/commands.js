import { spawnSync } from 'node:child_process';
import { accessSync, constants, realpathSync } from 'node:fs';
import path from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';

export const root = path.resolve(fileURLToPath(import.meta.url), '../../..');

/**
 * Runs a program in view of the user, and ends this script when it fails.
 * @param {string} file
 * @param {string[]} args
 * @param {NodeJS.ProcessEnv} [env]
 */
export function run(file, args, env = {}) {
  const { status, error } = spawnSync(file, args, {
    cwd: root,
    stdio: 'inherit',
    env: { ...process.env, ...env },
  });
  if (error) console.error(`Cannot run ${file}: ${error.message}`);
  if (status !== 0) process.exit(status ?? 1);
}

/**
 * Runs a program out of view and returns its output. A failure is thrown with the last thing that it said.
 * @param {string} file
 * @param {string[]} args
 * @param {{ cwd?: string }} [options]
 * @returns {string}
 */
export function capture(file, args, options = {}) {
  const { status, error, stdout, stderr } = spawnSync(file, args, {
    ...options,
    encoding: 'utf8',
    maxBuffer: Infinity,
    env: { ...process.env, LC_ALL: 'C.UTF-8' },
  });
  if (error) throw error;
  if (status === 0) return stdout.trim();
  const lines = (stderr.trim() || stdout.trim()).split('\n');
  throw new Error(lines.findLast((line) => /error|^E:|not /i.test(line)) ?? lines.at(-1));
}

/**
 * @param {string} program
 * @returns {boolean}
 */
export function isOnPath(program) {
  return (process.env.PATH ?? '').split(path.delimiter).some((directory) => {
    try {
      accessSync(path.join(directory, program), constants.X_OK);
      return true;
    } catch {
      return false;
    }
  });
}

/**
 * @param {string} program
 * @returns {string}
 */
export function packageBin(program) {
  return path.join(root, 'node_modules/.bin', program);
}

/**
 * Runs a Node program inside this process, so that signals reach it directly.
 * @param {string} script
 * @param {string[]} args
 */
export async function become(script, args) {
  const file = realpathSync(path.resolve(root, script));
  process.argv = [process.execPath, file, ...args];
  await import(pathToFileURL(file).href);
}
