import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { capture, isOnPath, root } from './commands.js';
import { installFromDebian } from './debian.js';

/**
 * @typedef {object} Tool
 * @property {string} directory Its place under .tools.
 * @property {string} name Its package's name, which its sources share.
 * @property {string} program
 * @property {string} [versionOption] What shows that the program runs, when `--version` does not.
 * @property {string[]} [condaExtras] Further packages to take from conda-forge.
 * @property {{ packages: string[], link: (prefix: string, unpacked: string) => void }} [debian] For a tool that is not in Python.
 * @property {string[]} [without] Debian packages that it depends on and works without.
 * @property {string} [version] The start of its version, when one is needed.
 * @property {string} [pythonBelow] The first Python that it does not run on.
 * @property {(keyof typeof SOURCES)[]} sources In order of preference.
 */

const CONDAS = ['micromamba', 'mamba', 'conda'];

const SOURCES = {
  pip: { needs: ['python3'], install: installWithPip },
  'conda-forge': { needs: CONDAS, install: installFromCondaForge },
  apt: { needs: ['apt-get'], install: installFromDebian },
};

/**
 * The directory with the tool's program, installed from the first source that works. Undefined when none does.
 * @param {Tool} tool
 * @returns {string | undefined}
 */
export function ensureTool(tool) {
  if (isInstalled(tool)) return path.join(prefixOf(tool), 'bin');
  const prefix = prefixOf(tool);
  const title = [tool.name, tool.version].filter(Boolean).join(' ');
  for (const name of tool.sources.filter((source) => SOURCES[source].needs.some(isOnPath))) {
    console.error(`Installing ${title} into .tools/${tool.directory} (${name})`);
    rmSync(prefix, { recursive: true, force: true });
    try {
      SOURCES[name].install(prefix, tool);
      capture(path.join(prefix, 'bin', tool.program), [tool.versionOption ?? '--version']);
      writeFileSync(path.join(prefix, '.installed'), prefix);
      return path.join(prefix, 'bin');
    } catch (error) {
      console.error(`  not to be had from ${name}: ${/** @type {Error} */ (error).message}`);
    }
  }
  rmSync(prefix, { recursive: true, force: true });
  return undefined;
}

/**
 * The marker is written last and holds the path, because an environment that was moved no longer works.
 * @param {Tool} tool
 * @returns {boolean}
 */
export function isInstalled(tool) {
  const marker = path.join(prefixOf(tool), '.installed');
  return existsSync(marker) && readFileSync(marker, 'utf8') === prefixOf(tool) && hasCondaExtras(tool);
}

/**
 * An environment that was made before a package was added to the tool lacks that package.
 * @param {Tool} tool
 * @returns {boolean}
 */
function hasCondaExtras(tool) {
  const records = path.join(prefixOf(tool), 'conda-meta');
  if (!existsSync(records)) return true;
  // Each record is named NAME-VERSION-BUILD.json.
  const installed = readdirSync(records).map((file) => file.split('-').slice(0, -2).join('-'));
  return (tool.condaExtras ?? []).every((extra) => installed.includes(extra));
}

/**
 * @param {Tool} tool
 * @returns {string}
 */
function prefixOf(tool) {
  return path.join(root, '.tools', tool.directory);
}

/**
 * @param {string} prefix
 * @param {Tool} tool
 */
function installWithPip(prefix, tool) {
  const python = capture('python3', ['-c', 'import platform; print(platform.python_version())']);
  if (tool.pythonBelow && python.localeCompare(tool.pythonBelow, 'en', { numeric: true }) >= 0) {
    throw new Error(`it does not run on Python ${python}`);
  }
  capture('python3', ['-m', 'venv', prefix]);
  const impatient = ['--retries=0', '--timeout=10', '--no-input', '--disable-pip-version-check'];
  capture(path.join(prefix, 'bin/python3'), ['-m', 'pip', 'install', ...impatient, requirementOf(tool)]);
}

/**
 * @param {string} prefix
 * @param {Tool} tool
 */
function installFromCondaForge(prefix, tool) {
  capture(String(CONDAS.find(isOnPath)), [
    ...['create', '--yes', '--quiet', '--prefix', prefix, '--override-channels', '--channel', 'conda-forge'],
    requirementOf(tool),
    ...(tool.condaExtras ?? []),
    ...(tool.pythonBelow ? [`python<${tool.pythonBelow}`] : []),
  ]);
}

/**
 * @param {Tool} tool
 * @returns {string}
 */
function requirementOf({ name, version }) {
  return version ? `${name}==${version}.*` : name;
}
