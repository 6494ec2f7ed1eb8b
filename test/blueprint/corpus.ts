import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

/** A folder of real Torque blueprints, which are not ours to ship. Its tests run where it exists. */
export const corpus =
  process.env.BLUEPRINT_CORPUS ?? fileURLToPath(new URL('../../../shared/corpus', import.meta.url));

export function blueprintsIn(folder: string): [name: string, text: string][] {
  return readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .filter((name) => /\.ya?ml$/.test(name))
    .map((name) => [name, readFileSync(join(folder, name), 'utf8')]);
}
