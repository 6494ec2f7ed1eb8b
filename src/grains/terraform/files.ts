import { rm, writeFile } from 'node:fs/promises';
import { basename, dirname } from 'node:path';
import { Refusal } from '../../problem.ts';
import { requireInBounds } from '../sdk/bounds.ts';
import { readEnd, sizeOf } from '../sdk/files.ts';

const LARGEST_MIB = 128;
const LARGEST = LARGEST_MIB * 1024 * 1024;

/** A file that a run may have written; undefined when there is none. */
export async function readText(file: string): Promise<string | undefined> {
  await checkSize(file);
  return (await readEnd(file, LARGEST))?.text;
}

export async function checkSize(file: string): Promise<void> {
  if (((await sizeOf(file)) ?? 0) <= LARGEST) return;
  throw new Refusal('too_large', {
    code: 'file_too_large',
    message: `${basename(file)} is over the limit of ${String(LARGEST_MIB)} MiB.`,
    hint: 'Split the module, or give it a backend.',
  });
}

/** Never writes through a link that the repository or a script left in its place. */
export async function replaceFile(file: string, content: string | Buffer): Promise<void> {
  await requireInBounds(dirname(file));
  await rm(file, { force: true });
  await writeFile(file, content, { flag: 'wx', mode: 0o600 });
}
