import { createHash } from 'node:crypto';
import { posix } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { createGunzip } from 'node:zlib';
import { LRUCache } from 'lru-cache';
import { Parser, type ReadEntry } from 'tar';
import type { Database } from '../db/database.ts';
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
const indexes = new LRUCache<string, TreeIndex, Database>({
  max: MOST_REMEMBERED,
  ignoreFetchAbort: true,
  fetchMethod: (treeId, _stale, { context: db }) => indexArchive(readTree(db, treeId)),
});

export function indexTree(db: Database, treeId: string): Promise<TreeIndex> {
  return indexes.forceFetch(treeId, { context: db });
}

/** Undefined when there is no such file. One over the limit is cut just past it. */
export async function readTreeFile(
  db: Database,
  treeId: string,
  wanted: string,
  limit: number,
): Promise<Buffer | undefined> {
  let chunks: Buffer[] | undefined;
  let size = 0;
  await walk(readTree(db, treeId), (path, entry) => {
    if (path !== wanted || entry.type !== 'File') return;
    const kept: Buffer[] = (chunks = []);
    entry.on('data', (chunk: Buffer) => {
      if (size <= limit) kept.push(chunk);
      size += chunk.length;
    });
  });
  return chunks && Buffer.concat(chunks);
}

export interface TreeComparison {
  /** The files and links that were added, removed or changed, their executable bit included. */
  changed: string[];
  /** The files and links of both trees. */
  paths: string[];
  /** Whether the path is a link or leads through one. */
  isLinked: (path: string) => boolean;
}

/** An update compares the same two trees for each of its grains, and again after its preview. */
const comparisons = new LRUCache<string, TreeComparison, Database>({
  max: 4,
  ignoreFetchAbort: true,
  async fetchMethod(ids, _stale, { context: db }) {
    const [from = '', to = ''] = ids.split(' ');
    const [before, after] = [await describeTree(db, from), await describeTree(db, to)];
    const paths = [...new Set([...before.paths, ...after.paths])];
    const changed = paths.filter((path) => before.digests.get(path) !== after.digests.get(path));
    return { paths, changed, isLinked: after.isLinked };
  },
});

export function compareTrees(db: Database, from: string, to: string): Promise<TreeComparison> {
  return comparisons.forceFetch(`${from} ${to}`, { context: db });
}

export interface TreeDescription extends Omit<TreeComparison, 'changed'> {
  /** Of each file and link, by its path. */
  digests: ReadonlyMap<string, string>;
}

const descriptions = new LRUCache<string, TreeDescription, Database>({
  max: 4,
  ignoreFetchAbort: true,
  async fetchMethod(treeId, _stale, { context: db }) {
    const digests = await digestEntries(db, treeId);
    const isLink = (path: string): boolean => digests.get(path)?.startsWith('SymbolicLink') === true;
    return { digests, paths: [...digests.keys()], isLinked: (path) => lineageOf(path).some(isLink) };
  },
});

export function describeTree(db: Database, treeId: string): Promise<TreeDescription> {
  return descriptions.forceFetch(treeId, { context: db });
}

async function digestEntries(db: Database, treeId: string): Promise<Map<string, string>> {
  const digests = new Map<string, string>();
  await walk(readTree(db, treeId), (path, entry) => {
    const { type, mode = 0, linkpath = '' } = entry;
    if (path.startsWith('.git/') || type === 'Directory') return;
    const hash = createHash('sha256').update(linkpath);
    entry.on('data', (chunk: Buffer) => hash.update(chunk));
    entry.on('end', () => digests.set(path, `${type} ${String(mode & 0o100)} ${hash.digest('base64')}`));
  });
  return digests;
}

async function indexArchive(archive: AsyncIterable<Uint8Array>): Promise<TreeIndex> {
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

async function walk(
  archive: AsyncIterable<Uint8Array>,
  visit: (path: string, entry: ReadEntry) => void,
): Promise<void> {
  const parser = new Parser({
    onReadEntry(entry) {
      visit(posix.normalize(entry.path).replace(/\/$/, ''), entry);
      entry.resume();
    },
  });
  // The parser would inflate without yielding, and refuse a file that compresses well. `storeTree` limits the size.
  await pipeline(archive, createGunzip(), parser);
}

/** `a/b/c` gives `a`, `a/b` and `a/b/c`. */
function lineageOf(path: string): string[] {
  const names = path.split('/');
  return names.map((_, index) => names.slice(0, index + 1).join('/'));
}
