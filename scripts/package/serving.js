import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { createInterface } from 'node:readline';

/**
 * Runs the `grainyard serve` that a project has installed, for as long as `use` takes.
 * @param {string} project
 * @param {(url: string, token: string) => Promise<void>} use
 */
export async function whileServing(project, use) {
  const flags = ['--port=0', '--data-dir=data', '--log-level=warn'];
  const server = spawn(path.join(project, 'node_modules/.bin/grainyard'), ['serve', ...flags], {
    cwd: project,
    // A DATABASE_URL in the environment is not this check's to write to.
    env: { PATH: process.env.PATH, HOME: process.env.HOME, LANG: process.env.LANG },
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const exited = once(server, 'exit');
  try {
    const { url, tokenFile } = await readBanner(server.stdout);
    server.stdout.resume();
    await use(url, readFileSync(path.resolve(project, tokenFile), 'utf8').trim());
  } finally {
    server.kill();
    await exited;
  }
}

/**
 * @param {import('node:stream').Readable} input
 * @returns {Promise<{ url: string, tokenFile: string }>}
 */
async function readBanner(input) {
  let url;
  for await (const line of createInterface({ input, signal: AbortSignal.timeout(120_000) })) {
    url ??= /listening on (\S+)/.exec(line)?.[1];
    const tokenFile = /Admin token +(.+)/.exec(line)?.[1];
    if (url && tokenFile) return { url, tokenFile };
  }
  throw new Error('The installed server did not start.');
}
