import { existsSync, mkdirSync, readdirSync, symlinkSync, writeFileSync } from 'node:fs';
import path from 'node:path';

/**
 * What the tests' SSH hosts need: `bin/sshd`, `bin/sshpass` and `lib/libnss_wrapper.so`.
 * @type {import('./tools.js').Tool}
 */
export const SSH_SERVER = {
  name: 'openssh',
  directory: 'sshd',
  program: 'sshd',
  versionOption: '-V',
  sources: ['apt', 'conda-forge'],
  condaExtras: ['sshpass', 'nss_wrapper'],
  debian: { packages: ['openssh-server', 'sshpass', 'libnss-wrapper'], link },
};

/**
 * Gives Debian's files the layout that conda-forge's have.
 * @param {string} prefix
 * @param {string} unpacked
 */
function link(prefix, unpacked) {
  const usr = path.join(unpacked, 'usr');
  const libraries = readdirSync(path.join(usr, 'lib')).find((name) => name.includes('-linux-'));
  symlinkSync(path.join(usr, 'lib', String(libraries)), path.join(prefix, 'lib'));
  mkdirSync(path.join(prefix, 'bin'));
  symlinkSync(path.join(usr, 'bin/sshpass'), path.join(prefix, 'bin/sshpass'));

  // Since OpenSSH 9.8 sshd is several programs, and looks for the others where the system would have them.
  const parts = Object.entries({ SshdSessionPath: 'sshd-session', SshdAuthPath: 'sshd-auth' })
    .filter(([, name]) => existsSync(path.join(usr, 'lib/openssh', name)))
    .map(([option, name]) => `-o "${option}=\\"$prefix/debian/usr/lib/openssh/${name}\\""`);
  const script = [
    '#!/bin/sh',
    'prefix=$(cd "$(dirname "$0")/.." && pwd)',
    `LD_LIBRARY_PATH="$prefix/lib" exec "$prefix/debian/usr/sbin/sshd" ${[...parts, '"$@"'].join(' ')}`,
  ];
  writeFileSync(path.join(prefix, 'bin/sshd'), `${script.join('\n')}\n`, { mode: 0o755 });
}
