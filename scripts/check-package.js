// Installs the package into an empty project and uses it there: from `npm pack`, or with --git from the last commit.
import { cpSync, mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { parseArgs } from 'node:util';
import { checkContents } from './package/contents.js';
import { whileServing } from './package/serving.js';
import { ensureAnsible } from './setup/ansible.js';
import { packageBin, root, run } from './setup/commands.js';
import { ensurePackages } from './setup/packages.js';

const { git } = parseArgs({ options: { git: { type: 'boolean' } } }).values;
ensurePackages();
if (!ensureAnsible()) process.exit(1);

const scratch = mkdtempSync(path.join(tmpdir(), 'grainyard-package-'));
process.on('exit', () => rmSync(scratch, { recursive: true, force: true }));
const project = path.join(scratch, 'project');

install(git ? `git+${pathToFileURL(root).href}` : pack());
checkContents(path.join(project, 'node_modules/grainyard'));

cpSync(new URL('./package/consumer.ts.txt', import.meta.url), path.join(project, 'consumer.ts'));
const compilerOptions = {
  strict: true,
  module: 'NodeNext',
  target: 'ES2023',
  types: [],
  skipDefaultLibCheck: true,
};
writeFileSync(path.join(project, 'tsconfig.json'), JSON.stringify({ compilerOptions }));
run(packageBin('tsc'), ['--project', project]);

const { use } = await import(pathToFileURL(path.join(project, 'consumer.js')).href);
await whileServing(project, use);
console.log('The installed package serves, shows the portal and runs a blueprint through its typed client.');

/** @returns {string} */
function pack() {
  run('npm', ['pack', '--loglevel=error', '--pack-destination', scratch]);
  return path.join(scratch, String(readdirSync(scratch)[0]));
}

/** @param {string} source */
function install(source) {
  mkdirSync(project);
  writeFileSync(path.join(project, 'package.json'), '{"private": true, "type": "module"}');
  const options = ['--prefer-offline', '--no-audit', '--no-fund', '--loglevel=error'];
  // A build from git installs Prisma, which downloads an engine that nothing uses unless it is given a stand-in.
  run('npm', ['install', '--prefix', project, ...options, source], {
    PRISMA_SCHEMA_ENGINE_BINARY: process.execPath,
  });
}
