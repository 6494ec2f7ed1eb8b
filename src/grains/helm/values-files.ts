import { mkdtemp, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import type { Source } from '../../blueprint/source.ts';
import { Refusal } from '../../problem.ts';
import { sizeOf } from '../sdk/files.ts';
import type { Run } from '../sdk/run.ts';
import { findSourceFile, readSourceText } from '../sdk/source-file.ts';
import type { Install } from './job.ts';
import { writeValues } from './values.ts';

const LARGEST_MIB = 16;

/** The options that pass the grain's values, around its `command-arguments`. Inputs outrank every file, and not a `--set`. */
export async function withValues(
  { values, valuesFiles }: Install,
  args: string[],
  run: Run,
): Promise<string[]> {
  async function pass(name: string, text: string): Promise<string> {
    const file = join(await mkdtemp(join(run.scratch, 'values-')), name);
    await writeFile(file, text, { mode: 0o600 });
    // Helm reads the option as CSV.
    return `--values="${file.replaceAll('"', '""')}"`;
  }
  const files: string[] = [];
  for (const source of valuesFiles)
    files.push(await pass(basename(source.path), await readValues(source, run)));
  const integers = values.integers.map((setting) => `--set=${setting}`);
  return [...files, ...integers, ...args, await pass('inputs.json', writeValues(values.tree))];
}

/** Helm 4 cannot read every encoding that Windows saves. */
async function readValues(source: Source, run: Run): Promise<string> {
  const { path } = source;
  const { file } = await findSourceFile(await run.checkout(source), 'values');
  if (((await sizeOf(file)) ?? 0) > LARGEST_MIB * 2 ** 20) {
    const message = `The values file "${path}" is over the limit of ${String(LARGEST_MIB)} MiB.`;
    throw new Refusal('too_large', {
      code: 'file_too_large',
      message,
      hint: 'A whole release must fit in 1 MiB.',
      path,
    });
  }
  return readSourceText(file, path);
}
