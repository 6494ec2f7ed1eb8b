import { existsSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { root, run } from './commands.js';

/** Installs the npm packages unless they are already as the lockfile says. */
export function ensurePackages() {
  requireSupportedNode();
  if (matchesLockfile()) return;
  console.error('Installing the npm packages into node_modules');
  // No install script is needed, and Prisma's would try to download an engine.
  run('npm', ['ci', '--include=dev', '--ignore-scripts', '--no-audit', '--no-fund', '--loglevel=error']);
}

function requireSupportedNode() {
  if (process.versions.node.localeCompare('20.19', 'en', { numeric: true }) >= 0) return;
  console.error(`Grainyard needs Node.js 20.19 or later, and this is ${process.versions.node}.`);
  process.exit(1);
}

/** @returns {boolean} */
function matchesLockfile() {
  const installed = readPackages('node_modules/.package-lock.json');
  return Object.entries(readPackages('package-lock.json')).every(
    ([name, { version, optional }]) =>
      name === '' || installed[name]?.version === version || (optional && !installed[name]),
  );
}

/**
 * @param {string} lockfile
 * @returns {Record<string, { version: string, optional?: boolean }>}
 */
function readPackages(lockfile) {
  const file = path.join(root, lockfile);
  return existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')).packages : {};
}
