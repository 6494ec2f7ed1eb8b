import { existsSync } from 'node:fs';
import path from 'node:path';
import { type Browser, chromium } from 'playwright-core';
import { BROWSERS } from '../../scripts/setup/chromium.js';

export function launchBrowser(): Promise<Browser> {
  const executablePath = (process.env.PATH ?? '')
    .split(path.delimiter)
    .flatMap((directory) => BROWSERS.map((name) => path.join(directory, name)))
    .find((file) => existsSync(file));
  if (!executablePath) throw new Error('Chromium is not on PATH. `npm test` installs it.');
  return chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] });
}
