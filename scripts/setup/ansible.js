import path from 'node:path';
import { isOnPath } from './commands.js';
import { ensureTool, isInstalled } from './tools.js';

const ansible = { name: 'ansible-core', program: 'ansible-playbook' };

/**
 * The releases that Grainyard is tested with, newest first.
 * @type {import('./tools.js').Tool[]}
 */
export const TESTED_ANSIBLES = [
  release('2.20', { sources: ['pip', 'conda-forge', 'apt'] }),
  release('2.19', { pythonBelow: '3.14' }),
  release('2.17', { pythonBelow: '3.13' }),
  release('2.16', { pythonBelow: '3.13' }),
  release('2.15', { pythonBelow: '3.12' }),
  release('2.14', { pythonBelow: '3.12', sources: ['apt', 'pip', 'conda-forge'] }),
];

/** CI cannot install this one, so it is only installed when asked for by name. */
const ON_REQUEST = [release('2.18', { pythonBelow: '3.14', sources: ['pip', 'conda-forge'] })];

/**
 * Apart from the others, because Ansible loads paramiko at every start once it is there.
 * @type {import('./tools.js').Tool}
 */
export const ANSIBLE_WITH_PARAMIKO = {
  ...ansible,
  directory: 'paramiko',
  version: '2.20',
  sources: ['conda-forge'],
  condaExtras: ['paramiko'],
};

/**
 * What AWX runs playbooks with, as a baseline for the benchmark.
 * @type {import('./tools.js').Tool}
 */
export const ANSIBLE_RUNNER = {
  name: 'python3-ansible-runner',
  directory: 'ansible-runner',
  program: 'ansible-runner',
  without: ['ansible', 'ansible-core'],
  sources: ['apt'],
};

/**
 * A baseline for the benchmark. Debian's release works with Debian's ansible-core.
 * @type {import('./tools.js').Tool}
 */
export const MITOGEN = {
  name: 'ansible-mitogen',
  directory: 'mitogen',
  program: 'python3',
  without: ['ansible', 'ansible-core'],
  sources: ['apt'],
};

/** @type {import('./tools.js').Tool} */
const ANY_ANSIBLE = { ...ansible, directory: 'ansible', sources: ['pip', 'conda-forge', 'apt'] };

/**
 * Puts an ansible-playbook on this process's PATH, or says how to get one.
 * @returns {boolean}
 */
export function ensureAnsible() {
  if (isOnPath(ansible.program)) return true;
  const bin = ensureTool(TESTED_ANSIBLES.find(isInstalled) ?? ANY_ANSIBLE);
  if (!bin) {
    console.error(
      'Ansible grains need ansible-playbook on PATH: install ansible-core with apt, dnf, brew or pipx.',
    );
    return false;
  }
  // Last, so that the Python and other programs beside it hide none of the machine's.
  process.env.PATH = [process.env.PATH, bin].join(path.delimiter);
  return true;
}

/**
 * The tool for a release that the user names. Exits if there is none.
 * @param {string} version
 * @returns {import('./tools.js').Tool}
 */
export function chooseAnsible(version) {
  const releases = [...TESTED_ANSIBLES, ...ON_REQUEST];
  const chosen = releases.find((tool) => tool.version === version);
  if (chosen) return chosen;
  const known = releases
    .map((tool) => tool.version)
    .sort()
    .join(', ');
  console.error(`ansible-core ${version} is not a tested release. Choose from ${known}.`);
  process.exit(1);
}

/**
 * @param {string} version
 * @param {Partial<import('./tools.js').Tool>} [more]
 * @returns {import('./tools.js').Tool}
 */
function release(version, more) {
  return {
    ...ansible,
    directory: `ansible-${version}`,
    version,
    // First, because it brings a Python that the release runs on.
    sources: ['conda-forge', 'pip'],
    ...more,
  };
}
