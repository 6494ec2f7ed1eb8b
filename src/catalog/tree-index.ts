import { posix } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { createGunzip } from 'node:zlib';
import { Parser, type ReadEntry } from 'tar';
import type { Queries } from '../db/database.ts';
import { readTree } from './trees.ts';

const MOST_REMEMBERED = 20;

export interface TreeIndex {
  /** Of files, folders and links. */
  paths: ReadonlySet<string>;
  files: ReadonlySet<string>;
  /** Where a path leads through a link, only unpacking can tell. */
  mayHold(path: string): boolean;
}

/** A tree's id is its content, so what is remembered is never stale. */
const remembered = new Map<string, TreeIndex>();

export async function indexTree(queries: Queries, treeId: string): Promise<TreeIndex> {
  const index = remembered.get(treeId) ?? (await indexArchive(await readTree(queries, treeId)));
  remembered.delete(treeId);
  remembered.set(treeId, index);
  for (const oldest of [...remembered.keys()].slice(0, -MOST_REMEMBERED)) remembered.delete(oldest);
  return index;
}

/** Undefined when there is no such file. One over the limit is cut just past it. */
export async function readTreeFile(
  queries: Queries,
  treeId: string,
  wanted: string,
  limit: number,
): Promise<Buffer | undefined> {
  let chunks: Buffer[] | undefined;
  let size = 0;
  await walk(await readTree(queries, treeId), (path, entry) => {
    if (path !== wanted || entry.type !== 'File') return;
    const kept: Buffer[] = (chunks = []);
    entry.on('data', (chunk: Buffer) => {
      if (size <= limit) kept.push(chunk);
      size += chunk.length;
    });
  });
  return chunks && Buffer.concat(chunks);
}

async function indexArchive(archive: Uint8Array): Promise<TreeIndex> {
  const paths = new Set(['.']);
  const files = new Set<string>();
  const links = new Set<string>();
  await walk(archive, (path, { type }) => {
    if (path.startsWith('.git/')) return;
    for (const each of lineageOf(path)) paths.add(each);
    if (type === 'File') files.add(path);
    if (type === 'SymbolicLink') links.add(path);
  });
  return {
    paths,
    files,
    mayHold: (path) => paths.has(path) || lineageOf(path).some((each) => links.has(each)),
  };
}

async function walk(archive: Uint8Array, visit: (path: string, entry: ReadEntry) => void): Promise<void> {
  const parser = new Parser({
    onReadEntry(entry) {
      visit(posix.normalize(entry.path).replace(/\/$/, ''), entry);
      entry.resume();
    },
  });
  // The parser would inflate without yielding, and refuse a file that compresses well. `storeTree` limits the size.
  await pipeline([archive], createGunzip(), parser);
}

/** `a/b/c` gives `a`, `a/b` and `a/b/c`. */
function lineageOf(path: string): string[] {
  const names = path.split('/');
  return names.map((_, index) => names.slice(0, index + 1).join('/'));
}
