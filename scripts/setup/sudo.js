import { mkdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';

/**
 * For the SSH hosts of the differential test, which lay its files over /usr in a mount namespace of their own.
 * @type {import('./tools.js').Tool}
 */
export const SUDO = {
  name: 'sudo',
  directory: 'sudo',
  program: 'visudo',
  sources: ['apt'],
  debian: { packages: ['sudo'], link },
};

/**
 * `sudo` itself runs only from /usr, so `visudo` shows that the package works.
 * @param {string} prefix
 */
function link(prefix) {
  mkdirSync(path.join(prefix, 'bin'));
  const script = [
    '#!/bin/sh',
    'usr=$(dirname "$0")/../debian/usr',
    'LD_LIBRARY_PATH="$usr/libexec/sudo" exec "$usr/sbin/visudo" "$@"',
  ];
  writeFileSync(path.join(prefix, 'bin/visudo'), `${script.join('\n')}\n`, { mode: 0o755 });
}
