import { existsSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { join, normalize } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { create, extract } from 'tar';
import { Refusal } from '../../problem.ts';
import { requireInBounds } from '../sdk/bounds.ts';
import { replaceFile } from './files.ts';
import type { Session } from './session.ts';

const LARGEST_MODULES_MIB = 128;

export async function unpackModules(packed: string, folder: string, { run }: Session): Promise<void> {
  if (existsSync(folder)) return;
  const file = join(run.scratch, 'modules.tar.gz');
  await replaceFile(file, Buffer.from(packed, 'base64'));
  await mkdir(folder, { recursive: true });
  await requireInBounds(folder);
  await extract({ file, cwd: folder, preserveOwner: false });
}

/** As a gzipped tar file in base64. `leftOut` are paths from the folder. */
export async function packModules(folder: string, leftOut: string[] = []): Promise<string> {
  await requireInBounds(folder);
  let bytes = 0;
  const isKept = (path: string, { size }: { size: number }): boolean =>
    !path.endsWith('/.git') &&
    !leftOut.includes(normalize(path)) &&
    (bytes += size) <= LARGEST_MODULES_MIB * 1024 * 1024;
  const packed = await buffer(
    create({ cwd: folder, gzip: true, portable: true, noMtime: true, filter: isKept }, ['.']),
  );
  if (bytes <= LARGEST_MODULES_MIB * 1024 * 1024) return packed.toString('base64');
  throw new Refusal('too_large', {
    code: 'file_too_large',
    message: `The downloaded modules are over the limit of ${String(LARGEST_MODULES_MIB)} MiB. They are kept for teardown.`,
    hint: 'Take large modules from smaller repositories, or commit them beside the root module.',
  });
}
