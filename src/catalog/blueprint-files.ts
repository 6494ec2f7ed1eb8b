import { isUtf8 } from 'node:buffer';
import { posix } from 'node:path';
import { formatCount, LIMITS } from '../blueprint/limits.ts';
import type { Problem } from '../problem.ts';
import { GitFailure, runGit } from './git.ts';
import type { Mirror } from './mirror.ts';

export const SYMBOLIC_LINK = '120000';

export interface TreeFile {
  path: string;
  mode: string;
  blobId: string;
  size: number;
}

export interface BlueprintFile {
  name: string;
  path: string;
  /** Changes when the content does. */
  blobId: string;
  content: Uint8Array;
  /** For a generated blueprint, the grain kind of the asset at `path`. */
  assetKind?: string;
  /** Why `content` was left empty. */
  unread?: Problem;
}

/** The written blueprints of a commit, or only those of one name, in two git processes however many there are. */
export function readBlueprintFiles(mirror: Mirror, commit: string, only?: string): Promise<BlueprintFile[]> {
  return readNamedFiles(mirror, commit, createBlueprintNamer, only);
}

/** The files of a commit that lie where environment files do. Other tools keep their own YAML there too. */
export function readEnvironmentFolders(mirror: Mirror, commit: string): Promise<BlueprintFile[]> {
  return readNamedFiles(mirror, commit, (paths) => {
    const marked = markedFolders(paths, '.environments');
    const isBlueprint = createBlueprintNamer(paths);
    return (path) =>
      marked.has(posix.dirname(path)) || (/^environments\/.*\.yaml$/.test(path) && !isBlueprint(path))
        ? yamlNameOf(path)
        : undefined;
  });
}

async function readNamedFiles(
  mirror: Mirror,
  commit: string,
  createNamer: typeof createBlueprintNamer,
  only?: string,
): Promise<BlueprintFile[]> {
  const listing = await listFiles(mirror, commit);
  const nameOf = createNamer(listing.map(({ path }) => path));
  const files = listing.flatMap((file) => {
    const name = nameOf(file.path);
    if (name === undefined || (only !== undefined && name !== only)) return [];
    return [{ name, path: file.path, blobId: file.blobId, unread: whyUnread(file) }];
  });
  const wanted = files.filter((file) => !file.unread).map((file) => file.blobId);
  const blobs = await readBlobs(mirror, new Set(wanted));
  return files.map((file) => ({ ...file, content: blobs.get(file.blobId) ?? new Uint8Array() }));
}

/**
 * For a repository with these files: gives a file's name as a blueprint, or undefined if it is none. Blueprints are
 * anywhere under `blueprints/`, and directly in a folder that holds a file named `.blueprints` or `.workflows`.
 */
export function createBlueprintNamer(paths: string[]): (path: string) => string | undefined {
  const marked = markedFolders(paths, '.blueprints', '.workflows');
  const ofEnvironments = markedFolders(paths, '.environments');
  return (path) => {
    const folder = posix.dirname(path);
    const isAmongBlueprints = path.startsWith('blueprints/') || marked.has(folder);
    return isAmongBlueprints && !ofEnvironments.has(folder) ? yamlNameOf(path) : undefined;
  };
}

function markedFolders(paths: string[], ...markers: string[]): Set<string> {
  return new Set(
    paths.filter((path) => markers.includes(posix.basename(path))).map((path) => posix.dirname(path)),
  );
}

function yamlNameOf(path: string): string | undefined {
  return /([^/]+)\.ya?ml$/.exec(path)?.[1];
}

export async function listFiles({ gitDir }: Mirror, commit: string): Promise<TreeFile[]> {
  const listing = await runGit(['ls-tree', '-r', '-z', '--long', commit], { gitDir });
  // Latin-1 keeps every byte of a name, whatever its encoding.
  const entries = listing.toString('latin1').matchAll(/(?<=^|\0)(\d+) blob (\w+) +(\w+)\t([^\0]+)/g);
  return Array.from(entries, ([, mode = '', blobId = '', size, path = '']) => {
    // Git succeeds even when a file's content is missing from the mirror.
    if (size === 'BAD') throw new GitFailure('failed', `object ${blobId} is missing`);
    return { path: decodePath(path), mode, blobId, size: Number(size) };
  });
}

/** Bytes that are not UTF-8 are spelt out, so that two such names stay two. */
function decodePath(latin1: string): string {
  const bytes = Buffer.from(latin1, 'latin1');
  if (isUtf8(bytes)) return bytes.toString();
  return latin1.replace(/[\x80-\xff]/g, (byte) => `\\x${byte.charCodeAt(0).toString(16)}`);
}

function whyUnread({ path, mode, size }: TreeFile): Problem | undefined {
  if (mode === SYMBOLIC_LINK) {
    return {
      code: 'blueprint_is_link',
      message: `${path} is a symbolic link.`,
      hint: 'Put the blueprint itself in its place.',
      path,
    };
  }
  if (size <= LIMITS.fileBytes) return undefined;
  return {
    code: 'blueprint_too_large',
    message: `${path} has ${formatCount(size)} bytes, and a blueprint may be at most ${String(LIMITS.fileBytes / 2 ** 20)} MiB.`,
    hint: 'Move large values into files that its grains read.',
    path,
  };
}

export async function readBlobs({ gitDir }: Mirror, ids: Set<string>): Promise<Map<string, Uint8Array>> {
  const blobs = new Map<string, Uint8Array>();
  if (ids.size === 0) return blobs;
  const input = `${[...ids].join('\n')}\n`;
  const output = await runGit(['cat-file', '--batch=%(objectsize)', '--buffer'], { gitDir, input });
  let offset = 0;
  for (const id of ids) {
    const start = output.indexOf('\n', offset) + 1;
    const end = start + Number(output.toString('latin1', offset, start));
    blobs.set(id, output.subarray(start, end));
    offset = end + 1;
  }
  return blobs;
}
