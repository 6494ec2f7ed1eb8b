import { mkdir, realpath, symlink } from 'node:fs/promises';
import { dirname, isAbsolute, join, normalize, resolve } from 'node:path';
import { extract } from 'tar';
import { isWithin } from '../../grains/sdk/bounds.ts';

/** Unpacks a repository into `root`, a new directory with no symlink in its path. Gives the links left out. */
export async function unpack(file: string, root: string, modifiedAt: Date): Promise<string[]> {
  await mkdir(root, { mode: 0o700 });
  // tar refuses a link to another link, which repositories do hold. Made last, no file is written through one.
  const links: { path: string; target: string }[] = [];
  const strays: string[] = [];
  await extract({
    file,
    cwd: root,
    strict: true,
    preserveOwner: false,
    // tar would take a file named `C:\temp` for an absolute path, so the filter does that check.
    preservePaths: true,
    // The server limits the size of a tree's files, however well they compress.
    maxDecompressionRatio: Infinity,
    // tar inflates all that it reads in one piece, without yielding.
    maxReadSize: 16 * 1024,
    filter(path, entry) {
      if (!isWithin(root, resolve(root, path))) {
        strays.push(path);
        return false;
      }
      // Tools such as rsync take a file of the same size and time to be unchanged.
      entry.mtime = modifiedAt;
      if (!('type' in entry) || entry.type !== 'SymbolicLink') return true;
      links.push({ path, target: entry.linkpath ?? '' });
      return false;
    },
  });
  if (strays.length > 0)
    throw new Error(`The archive's path ${strays.join(', ')} leads out of its repository.`);

  const leftOut = [];
  for (const { path, target } of links) {
    if (!(await linkInside(root, join(root, path), target))) leftOut.push(path);
  }
  return leftOut;
}

async function linkInside(root: string, link: string, target: string): Promise<boolean> {
  const folder = dirname(link);
  if (isAbsolute(target) || !isWithin(root, folder) || !isWithin(root, resolve(folder, target))) return false;
  if (!(await makeRealFolder(root, folder))) return false;
  // A ".." that follows another link would climb from where that leads, and not from where it seems to.
  await symlink(target.includes('..') ? normalize(target) : target, link);
  return true;
}

/** False when the folder would be reached through a link. */
async function makeRealFolder(root: string, folder: string): Promise<boolean> {
  if (folder === root) return true;
  if (!(await makeRealFolder(root, dirname(folder)))) return false;
  await mkdir(folder, { recursive: true });
  return (await realpath(folder)) === folder;
}
