import { chmod, lstat, mkdir, readdir, readFile, realpath } from 'node:fs/promises';
import { dirname, join, relative } from 'node:path';
import { Refusal } from '../../problem.ts';
import { isWithin } from '../sdk/bounds.ts';
import { replaceFile } from './files.ts';

const LARGEST_MIB = 64;

/** Written while planning, as by a `data "archive_file"`. Apply reads it, and does not write it again. */
export interface PlanFile {
  /** From the root of the checkout. */
  path: string;
  mode: number;
  /** In base64. */
  content: string;
}

/** Call it before planning. The function that it gives reads the files that have been added or changed since. */
export async function watchPlanFiles(root: string): Promise<() => Promise<PlanFile[]>> {
  const before = new Set((await listFiles(root)).map(({ stamp }) => stamp));
  return () => readChanged(root, before);
}

async function readChanged(root: string, before: Set<string>): Promise<PlanFile[]> {
  const written = (await listFiles(root)).filter(({ stamp }) => !before.has(stamp));
  if (written.reduce((sum, { size }) => sum + size, 0) > LARGEST_MIB * 1024 * 1024) {
    throw new Refusal('too_large', {
      code: 'file_too_large',
      message: `The plan wrote more than ${String(LARGEST_MIB)} MiB of files, which must be kept until it is approved.`,
      hint: 'Build them in a pre-tf-init script, which runs again before the apply.',
    });
  }
  const files: PlanFile[] = [];
  for (const { file, mode } of written) {
    files.push({ path: relative(root, file), mode, content: await readFile(file, 'base64') });
  }
  return files;
}

export async function restorePlanFiles(files: PlanFile[], root: string): Promise<void> {
  for (const { path, mode, content } of files) {
    await makeFolder(dirname(path), await realpath(root));
    await replaceFile(join(root, path), Buffer.from(content, 'base64'));
    await chmod(join(root, path), mode);
  }
}

/** Links are passed over. */
async function listFiles(
  root: string,
): Promise<{ file: string; size: number; mode: number; stamp: string }[]> {
  const files = [];
  for (const entry of await readdir(root, { withFileTypes: true })) {
    const file = join(root, entry.name);
    if (entry.isDirectory() && entry.name !== '.git') {
      for (const inner of await listFiles(file)) files.push(inner);
    } else if (entry.isFile()) {
      const { size, mode, mtimeMs } = await lstat(file);
      files.push({ file, size, mode: mode & 0o777, stamp: [file, size, mtimeMs].join('\0') });
    }
  }
  return files;
}

/** A level at a time, because a script may have left a link where the plan's run had a folder. */
async function makeFolder(path: string, root: string): Promise<void> {
  let folder = root;
  for (const name of path.split('/')) {
    await mkdir(join(folder, name), { recursive: true });
    folder = await realpath(join(folder, name));
    if (isWithin(root, folder)) continue;
    throw new Refusal('invalid', {
      code: 'plan_file_not_restored',
      message: `The plan wrote files in "${path}", which now leads out of the repository through a symbolic link.`,
    });
  }
}
