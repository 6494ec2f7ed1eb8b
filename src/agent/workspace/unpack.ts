import { mkdir, realpath, symlink } from 'node:fs/promises';
import { dirname, isAbsolute, join, normalize, resolve, sep } from 'node:path';
import { extract } from 'tar';

/** Unpacks a repository into `root`, a new directory with no symlink in its path. Gives the links left out. */
export async function unpack(file: string, root: string): Promise<string[]> {
  await mkdir(root, { mode: 0o700 });
  // tar refuses a link to another link, which repositories do hold. Made last, no file is written through one.
  const links: { path: string; target: string }[] = [];
  await extract({
    file,
    cwd: root,
    strict: true,
    preserveOwner: false,
    // The server limits the size of a tree's files, however well they compress.
    maxDecompressionRatio: Infinity,
    // tar inflates all that it reads in one piece, without yielding.
    maxReadSize: 16 * 1024,
    filter(path, entry) {
      if (!('type' in entry) || entry.type !== 'SymbolicLink') return true;
      links.push({ path, target: entry.linkpath ?? '' });
      return false;
    },
  });

  const leftOut = [];
  for (const { path, target } of links) {
    if (!(await linkInside(root, join(root, path), target))) leftOut.push(path);
  }
  return leftOut;
}

async function linkInside(root: string, link: string, target: string): Promise<boolean> {
  const isInside = (path: string): boolean => `${path}${sep}`.startsWith(`${root}${sep}`);
  const folder = dirname(link);
  if (isAbsolute(target) || !isInside(folder) || !isInside(resolve(folder, target))) return false;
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
