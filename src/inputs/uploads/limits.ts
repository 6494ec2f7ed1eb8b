import type { FileLimits } from '../../blueprint/model.ts';
import { Refusal } from '../../problem.ts';

export const MIB = 2 ** 20;
export const MAX_UPLOAD_MIB = 25;
const MAX_FILES = 100;
const MAX_NAME_BYTES = 255;

export interface FileFacts {
  name: string;
  size: number;
}

/** The limits of every upload. A name must be one that a file in a single folder can have. */
export function checkUpload(files: FileFacts[]): void {
  const refuse = (message: string): Refusal =>
    new Refusal('invalid', { code: 'invalid_upload', message, path: 'files' });
  if (files.length === 0 || files.length > MAX_FILES)
    throw refuse(`An upload must have from 1 to ${String(MAX_FILES)} files.`);
  if (sizeOfAll(files) > MAX_UPLOAD_MIB * MIB) {
    const message = `The files of an upload may have ${String(MAX_UPLOAD_MIB)} MiB together.`;
    throw new Refusal('too_large', { code: 'upload_too_large', message, path: 'files' });
  }
  const seen = new Set<string>();
  for (const { name } of files) {
    const shown = JSON.stringify(name.slice(0, MAX_NAME_BYTES));
    if (/^\.{0,2}$|^-|[/\\\p{Cc}\p{Cs}]/u.test(name) || Buffer.byteLength(name) > MAX_NAME_BYTES)
      throw refuse(
        `Rename the file ${shown}. A name has up to ${String(MAX_NAME_BYTES)} bytes, no slash or control character, and no "-" at its start.`,
      );
    // Some file systems would take the two for one.
    const key = name.normalize().toLowerCase();
    if (seen.has(key)) throw refuse(`Two files are named ${shown}. Rename one.`);
    seen.add(key);
  }
}

export function sizeOfAll(files: FileFacts[]): number {
  return files.reduce((total, { size }) => total + size, 0);
}

/** The end of a sentence about the input, if the files break one of its limits. */
export function findLimitFault(
  { maxFiles = Infinity, maxMegabytes = Infinity, formats }: FileLimits,
  files: FileFacts[],
): string | undefined {
  if (files.length > maxFiles)
    return `takes at most ${String(maxFiles)} ${maxFiles === 1 ? 'file' : 'files'}, and was given ${String(files.length)}`;
  const large = files.find(({ size }) => size > maxMegabytes * MIB);
  if (large) return `takes files of at most ${String(maxMegabytes)} MB, and "${large.name}" is larger`;
  const endings = formats.map((format) => `.${format}`);
  const stray = files.find(({ name }) => !endings.some((ending) => name.toLowerCase().endsWith(ending)));
  return stray && endings.length > 0
    ? `takes only ${endings.join(', ')} files, and not "${stray.name}"`
    : undefined;
}
