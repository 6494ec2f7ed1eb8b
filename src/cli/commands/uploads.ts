import { stat } from 'node:fs/promises';
import { basename } from 'node:path';
import { type Client, uploadFiles } from '../../client/index.ts';
import { checkUpload } from '../../inputs/uploads/limits.ts';
import type { Options } from './options.ts';
import { mistake, readGivenFile, readPairs } from './values.ts';

/** Uploads what `--file` names, and adds each upload's id to the inputs. */
export async function withUploads(
  { client, space }: { client: Client; space: string },
  inputs: Record<string, unknown>,
  { file }: Pick<Options, 'file'>,
): Promise<Record<string, unknown>> {
  const pairs = readPairs('--file', file);
  const ids: [string, string][] = [];
  for (const name of new Set(pairs.map(([input]) => input))) {
    if (Object.hasOwn(inputs, name)) throw mistake(`The input "${name}" is given both a value and --file.`);
    const paths = pairs.flatMap(([input, path]) => (input === name ? [path] : []));
    const upload = await uploadFiles(client, space, await readFiles(paths));
    ids.push([name, upload.id]);
  }
  return { ...inputs, ...Object.fromEntries(ids) };
}

/** Files that are too large are refused before they are read. Reading says what is wrong with a missing one. */
async function readFiles(paths: string[]): Promise<File[]> {
  const facts = paths.map(async (path) => ({
    name: basename(path),
    size: (await stat(path).catch(() => undefined))?.size ?? 0,
  }));
  checkUpload(await Promise.all(facts));
  return Promise.all(
    paths.map(async (path) => new File([new Uint8Array(await readGivenFile(path))], basename(path))),
  );
}
