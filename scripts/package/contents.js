import { readdirSync, readFileSync, statSync } from 'node:fs';
import path from 'node:path';
import { root } from '../setup/commands.js';

const SHIPPED = [
  /^(package\.json|README\.md|LICENSE)$/,
  /^dist\/.*\.(js|py|sh|yml)$/,
  /^dist\/client\/.*\.d\.ts$/,
  /^dist\/portal\/(index\.html|licenses\.md|assets\/[^/]+\.(css|svg|woff2))$/,
  /^examples\/.*\.(yaml|j2|tf|sh|vault)$/,
  /^prisma\/migrations\/.*\.(sql|toml)$/,
  /^(openapi|schema)\/[^/]+\.json$/,
];

/**
 * Fails when the installed package holds a stray file, or names a folder of the machine that built it.
 * @param {string} directory
 */
export function checkContents(directory) {
  // npm builds a git dependency in its cache.
  const folders = [`${root}/`, '/_cacache/'];
  const faults = readdirSync(directory, { recursive: true, encoding: 'utf8' })
    .filter((file) => !file.startsWith('node_modules/') && statSync(path.join(directory, file)).isFile())
    .flatMap((file) => {
      if (!SHIPPED.some((pattern) => pattern.test(file))) return [`${file} is stray.`];
      const text = readFileSync(path.join(directory, file), 'utf8');
      return folders.filter((folder) => text.includes(folder)).map((folder) => `${file} names ${folder}.`);
    });
  if (faults.length > 0) throw new Error(`The package is not clean:\n${faults.join('\n')}`);
}
