import { existsSync, readFileSync } from 'node:fs';
import { copyFile, cp } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { join, relative } from 'node:path';
import { fileURLToPath } from 'node:url';

const INSTALLATION = fileURLToPath(new URL('../../..', import.meta.url));
/** With what they depend on, these are most of the installation. */
const ONLY_FOR_SERVERS = /fastify|prisma|postgres|graphile|^pg$/;

/** What a pod's init container does for an image that has neither Node nor Grainyard. */
export async function copyRuntime(directory: string): Promise<void> {
  const packages = new Set(dependenciesOf(INSTALLATION));
  for (const each of packages) for (const dependency of dependenciesOf(each)) packages.add(dependency);
  // One that is nested in another package is copied with it.
  const outermost = [...packages]
    .map((path) => relative(INSTALLATION, path))
    .filter((path) => !path.includes('/node_modules/'));
  await Promise.all([
    copyFile(process.execPath, join(directory, 'node')),
    ...['package.json', 'dist', ...outermost].map((path) =>
      cp(join(INSTALLATION, path), join(directory, 'app', path), { recursive: true, verbatimSymlinks: true }),
    ),
  ]);
}

function dependenciesOf(directory: string): string[] {
  const manifest = join(directory, 'package.json');
  const { dependencies = {} } = JSON.parse(readFileSync(manifest, 'utf8')) as { dependencies?: object };
  const { resolve } = createRequire(manifest);
  return Object.keys(dependencies)
    .filter((name) => !ONLY_FOR_SERVERS.test(name))
    .flatMap(
      (name) => (resolve.paths(name) ?? []).map((folder) => join(folder, name)).find(existsSync) ?? [],
    );
}
