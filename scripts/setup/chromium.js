import { mkdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { isOnPath } from './commands.js';
import { ensureTool } from './tools.js';

export const BROWSERS = ['chromium', 'chromium-browser', 'google-chrome'];

/**
 * The build without a window, which needs far fewer libraries.
 * @type {import('./tools.js').Tool}
 */
const HEADLESS_CHROMIUM = {
  name: 'chromium',
  directory: 'chromium',
  program: 'chromium',
  sources: ['apt'],
  debian: { packages: ['chromium-headless-shell', 'chromium-common', 'fonts-dejavu-core'], link },
};

/**
 * Puts a browser for the portal's tests on this process's PATH.
 * @returns {boolean}
 */
export function ensureChromium() {
  if (BROWSERS.some(isOnPath)) return true;
  const bin = ensureTool(HEADLESS_CHROMIUM);
  if (bin) process.env.PATH = [process.env.PATH, bin].join(path.delimiter);
  return bin !== undefined;
}

/**
 * @param {string} prefix
 */
function link(prefix) {
  const script = [
    '#!/bin/sh',
    'prefix=$(cd "$(dirname "$0")/.." && pwd)',
    'for libraries in "$prefix"/debian/lib/*-linux-* "$prefix"/debian/usr/lib/*-linux-* "$prefix"/debian/usr/lib/*-linux-*/pulseaudio; do',
    '  export LD_LIBRARY_PATH="$libraries${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"',
    'done',
    'FONTCONFIG_FILE="$prefix/fonts.conf" exec "$prefix/debian/usr/lib/chromium/chromium-headless-shell" "$@"',
  ];
  mkdirSync(path.join(prefix, 'bin'));
  writeFileSync(path.join(prefix, 'bin/chromium'), `${script.join('\n')}\n`, { mode: 0o755 });
  // Chromium stops when it finds no font at all.
  const fonts =
    '<dir prefix="relative">debian/usr/share/fonts</dir><cachedir prefix="xdg">fontconfig</cachedir>';
  writeFileSync(path.join(prefix, 'fonts.conf'), `<fontconfig>${fonts}</fontconfig>\n`);
}
