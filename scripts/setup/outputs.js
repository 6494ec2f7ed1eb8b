import { createHash } from 'node:crypto';
import {
  chmodSync,
  cpSync,
  existsSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import path from 'node:path';
import { packageBin, root, run } from './commands.js';
import { ensurePackages } from './packages.js';

/** Makes the sources ready to run: their packages, the Prisma client and the API client's types. */
export function ensureSources() {
  ensurePackages();
  remakeWhenStale('src/db/generated', ['prisma/schema.prisma', 'package-lock.json'], () => {
    console.error('Generating the Prisma client');
    // `generate` uses no schema engine, but downloads one unless it is given a stand-in.
    run(packageBin('prisma'), ['generate', '--no-hints'], {
      PRISMA_SCHEMA_ENGINE_BINARY: process.execPath,
      CHECKPOINT_DISABLE: '1',
    });
  });
  ensureClientTypes();
}

export function ensureClientTypes() {
  remakeWhenStale('src/client/generated', ['openapi/openapi.json', 'package-lock.json'], () => {
    console.error("Generating the API client's types");
    run(packageBin('openapi-typescript'), [
      'openapi/openapi.json',
      '--output=src/client/generated/api.ts',
      // A request may leave out a field that has a default.
      '--default-non-nullable=false',
    ]);
  });
}

/** Brings dist/ up to date. Checking types is left to `npm run typecheck`, as it takes several times as long. */
export function ensureBuild() {
  ensureSources();
  ensurePortal();
  const sources = listFiles('src').filter((file) => !file.startsWith('src/portal/'));
  remakeWhenStale('dist', [...sources, 'tsconfig.json'], () => {
    console.error('Building into dist');
    for (const name of readdirSync(path.join(root, 'dist')).filter((entry) => entry !== 'portal')) {
      rmSync(path.join(root, 'dist', name), { recursive: true });
    }
    run(packageBin('tsc'), ['--noCheck']);
    run(packageBin('tsc'), ['--noCheck', '--project', 'src/client']);
    for (const file of sources.filter((source) => !/(\.ts|tsconfig\.json)$/.test(source))) {
      cpSync(path.join(root, file), path.join(root, 'dist', path.relative('src', file)));
    }
    chmodSync(path.join(root, 'dist/cli/main.js'), 0o755);
  });
}

function ensurePortal() {
  const sources = [...listFiles('src/portal'), ...listFiles('src/client')];
  remakeWhenStale('dist/portal', [...sources, 'vite.config.js', 'package-lock.json'], () => {
    console.error('Building the portal');
    run(packageBin('vite'), ['build'], { NODE_ENV: 'production' });
  });
}

/**
 * Goes by content, since git and copying both change files' times.
 * @param {string} output
 * @param {string[]} inputs
 * @param {() => void} make
 */
function remakeWhenStale(output, inputs, make) {
  const hash = createHash('sha256');
  for (const file of inputs) hash.update(`${file}\0`).update(readFileSync(path.join(root, file)));
  const digest = hash.digest('hex');
  const stamp = path.join(root, output, '.inputs');
  if (existsSync(stamp) && readFileSync(stamp, 'utf8') === digest) return;
  make();
  writeFileSync(stamp, digest);
}

/**
 * @param {string} directory
 * @returns {string[]}
 */
function listFiles(directory) {
  return readdirSync(path.join(root, directory), { recursive: true, encoding: 'utf8' })
    .map((file) => path.join(directory, file))
    .filter((file) => !/__pycache__|\.inputs$/.test(file) && statSync(path.join(root, file)).isFile())
    .sort();
}
