import { chmodSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { capture } from './commands.js';

const PYTHON = '/usr/bin/python3';

/**
 * Unpacks a tool's Debian packages and makes them run from there. It needs no root and changes nothing outside
 * `prefix`. A Python program gets a virtual environment over the system's Python.
 * @param {string} prefix
 * @param {import('./tools.js').Tool} tool
 */
export function installFromDebian(prefix, { name, version, debian, without }) {
  if (debian) {
    debian.link(prefix, unpack(prefix, debian.packages));
  } else {
    capture(PYTHON, ['-m', 'venv', '--without-pip', '--system-site-packages', prefix]);
    link(prefix, unpack(prefix, [name], version, without), name);
  }
}

/**
 * @param {string} prefix
 * @param {string[]} packages
 * @param {string} [version] Of the first package.
 * @param {string[]} [without]
 * @returns {string} The root of their files, and of what they need that the system lacks.
 */
function unpack(prefix, packages, version, without = []) {
  const [name = ''] = packages;
  const scratch = path.join(prefix, 'downloads');
  mkdirSync(scratch, { recursive: true });
  const apt = chooseAptOptions(scratch, name);

  const plan = capture('apt-get', [
    ...apt,
    '--simulate',
    '--reinstall',
    '--no-install-recommends',
    'install',
    ...packages,
  ]);
  const offered = new Map(
    [...plan.matchAll(/^Inst (\S+) (?:\[\S+\] )?\((\S+)/gm)].map((match) => [match[1], match[2]]),
  );
  if (version && !offered.get(name)?.startsWith(`${version}.`)) {
    throw new Error(`it has ${name} ${String(offered.get(name))}`);
  }
  for (const unwanted of without) offered.delete(unwanted);
  capture('apt-get', [...apt, 'download', ...[...offered.keys()].map(String)], { cwd: scratch });

  const unpacked = path.join(prefix, 'debian');
  for (const file of readdirSync(scratch).filter((entry) => entry.endsWith('.deb'))) {
    capture('dpkg-deb', ['--extract', path.join(scratch, file), unpacked]);
  }
  rmSync(scratch, { recursive: true });
  return unpacked;
}

/**
 * The system's package lists may be missing or too old to download by, and only root can renew them.
 * @param {string} scratch
 * @param {string} name
 * @returns {string[]}
 */
function chooseAptOptions(scratch, name) {
  mkdirSync(path.join(scratch, 'lists/partial'), { recursive: true });
  const options = [
    `Dir::State::Lists=${scratch}/lists`,
    `Dir::Cache=${scratch}`,
    'Acquire::Languages=none',
    'Acquire::Retries=0',
    'Acquire::http::Timeout=15',
  ].flatMap((option) => ['-o', option]);
  // One unreachable source fails the update, though the others may have all we need.
  try {
    capture('apt-get', [...options, 'update']);
  } catch {
    capture('apt-cache', [...options, 'show', name]);
  }
  return options;
}

/**
 * @param {string} prefix
 * @param {string} unpacked
 * @param {string} name
 */
function link(prefix, unpacked, name) {
  const python = path.join(prefix, 'bin/python3');
  const site = capture(python, ['-c', 'import site; print(site.getsitepackages()[0])']);
  const packages = path.join(unpacked, 'usr/lib/python3/dist-packages');
  writeFileSync(path.join(site, `${name}.pth`), `${packages}\n`);
  // Debian compiles on installation, and a run may not be allowed to write here.
  capture(python, ['-m', 'compileall', '-q', '-j0', '-x', 'ansible_test', packages]);

  for (const program of readdirSync(path.join(unpacked, 'usr/bin'))) {
    const text = readFileSync(path.join(unpacked, 'usr/bin', program), 'utf8');
    if (!/^#!.*python/.test(text)) continue;
    const file = path.join(prefix, 'bin', program);
    writeFileSync(
      file,
      text.replace(/^.*/, () => makeShebang(python)),
    );
    chmodSync(file, 0o755);
  }
}

/**
 * A shebang cannot hold a space or be long. The other form is the one pip writes then.
 * @param {string} python
 * @returns {string}
 */
function makeShebang(python) {
  if (/^\S{1,120}$/.test(python)) return `#!${python}`;
  return `#!/bin/sh\n'''exec' "${python.replace(/["$`\\]/g, '\\$&')}" "$0" "$@" # '''`;
}
