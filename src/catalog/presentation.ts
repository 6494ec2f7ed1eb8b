import { posix } from 'node:path';
import { LRUCache } from 'lru-cache';
import type { Presentation } from '../blueprint/model.ts';
import { type Problem, Refusal } from '../problem.ts';
import { listFiles, readBlobs, SYMBOLIC_LINK } from './blueprint-files.ts';
import type { BlueprintOrigin } from './blueprints.ts';
import type { Catalog, SpaceRef } from './catalog.ts';
import { textOf } from './commit-files.ts';
import { fetchRevision } from './fetch.ts';
import { withMirror } from './mirror.ts';
import { listRepositories, pickRepository } from './repositories.ts';

/** Images are `data:` URLs, because an `<img>` cannot send a token. */
export interface LoadedPresentation {
  icon?: string;
  /** `images` are by their address in the text. */
  instructions?: { text: string; images: Record<string, string> };
  /** Why a file is left out. */
  warnings: Problem[];
}

type Files = Map<string, Uint8Array>;

const FILE_BYTES = 2 ** 20;
const MOST_IMAGES = 10;
const IMAGE_TYPES = new Map([
  ...['png', 'gif', 'webp', 'jpeg'].map((type) => [`.${type}`, `image/${type}`] as const),
  ['.jpg', 'image/jpeg'],
  ['.svg', 'image/svg+xml'],
]);
/** The address in `![text](address)` or in `[label]: address`. */
const LINKED = /\](?:\(|:) {0,3}(?:<([^>\n]{1,500})>|([^\s)]{1,500}))/g;

/** A commit's files never change, and a catalog asks for the same ones at each visit. */
const remembered = new LRUCache<string, Files>({
  maxSize: 16 * FILE_BYTES,
  sizeCalculation: (files) => [...files.values()].reduce((sum, { length }) => sum + length, 1024),
});

/** Reads the files that a blueprint's icon and instructions name, at the blueprint's commit. */
export async function loadPresentation(
  catalog: Catalog,
  space: SpaceRef,
  { icon, instructions }: Omit<Presentation, 'sections'>,
  home: BlueprintOrigin | undefined,
): Promise<LoadedPresentation> {
  const read = (paths: string[], store = home?.store): Promise<Files> =>
    readFiles(catalog, space, { store, commit: store === home?.store ? home?.commit : undefined }, paths);

  async function loadIcon(path: string): Promise<string> {
    return dataUrlOf(path, await read([path])) ?? missing(path, 'an SVG, PNG, JPEG, GIF or WebP image');
  }
  async function loadInstructions(
    source: NonNullable<typeof instructions>,
  ): Promise<LoadedPresentation['instructions']> {
    const { store, path } = 'text' in source ? { store: undefined, path: '.' } : source;
    const content = 'text' in source ? undefined : (await read([path], store)).get(path);
    const text =
      'text' in source ? source.text : ((content && textOf(content)) ?? missing(path, 'a text file'));
    const paths = (store ?? home) ? findImages(text, posix.dirname(path)) : [];
    const files =
      paths.length > 0
        ? await read(
            paths.map(([, file]) => file),
            store,
          )
        : new Map<string, Uint8Array>();
    const images = paths.flatMap(([address, file]) => {
      const url = dataUrlOf(file, files);
      return url === undefined ? [] : [[address, url] as const];
    });
    return { text, images: Object.fromEntries(images) };
  }

  const warnings: Problem[] = [];
  function warn(error: unknown): undefined {
    if (!(error instanceof Refusal)) throw error;
    warnings.push(...error.problems);
  }
  return {
    icon: icon === undefined ? undefined : await loadIcon(icon).catch(warn),
    instructions: instructions && (await loadInstructions(instructions).catch(warn)),
    warnings,
  };
}

/** Each relative address of an image, with its path in the repository. */
function findImages(text: string, folder: string): [address: string, path: string][] {
  const addresses = new Set(
    Array.from(text.matchAll(LINKED), ([, bracketed, bare = '']) => bracketed ?? bare),
  );
  return [...addresses]
    .filter(
      (address) => !/^(\w+:|\/\/)/.test(address) && IMAGE_TYPES.has(posix.extname(address).toLowerCase()),
    )
    .slice(0, MOST_IMAGES)
    .map((address) => [address, posix.resolve('/', folder, address.replaceAll('%20', ' ')).slice(1)]);
}

/** Without a commit, that of the repository's last sync. A file that is missing, too large or a link is left out. */
async function readFiles(
  catalog: Catalog,
  space: SpaceRef,
  origin: Partial<BlueprintOrigin>,
  paths: string[],
): Promise<Files> {
  if (origin.store === undefined) return new Map();
  const repository = pickRepository(await listRepositories(catalog, space), space, origin.store);
  const commit = origin.commit ?? repository.syncedCommit;
  if (commit === null) return new Map();
  const key = JSON.stringify([space.id, repository.url, commit, paths]);
  const files =
    remembered.get(key) ??
    (await withMirror(catalog, repository, async (mirror) => {
      await fetchRevision(mirror, { type: 'commit', name: commit });
      const wanted = (await listFiles(mirror, commit)).filter(
        ({ path, mode, size }) => paths.includes(path) && mode !== SYMBOLIC_LINK && size <= FILE_BYTES,
      );
      const blobs = await readBlobs(mirror, new Set(wanted.map(({ blobId }) => blobId)));
      return new Map(wanted.map(({ path, blobId }) => [path, blobs.get(blobId) ?? new Uint8Array()]));
    }));
  remembered.set(key, files);
  return files;
}

export function dataUrlOf(path: string, files: Files): string | undefined {
  const [type, content] = [IMAGE_TYPES.get(posix.extname(path).toLowerCase()), files.get(path)];
  return type && content && `data:${type};base64,${Buffer.from(content).toString('base64')}`;
}

function missing(path: string, kind: string): never {
  throw new Refusal('not_found', {
    code: 'file_not_shown',
    message: `The blueprint names "${path}", which is not ${kind} of at most 1 MiB in its repository.`,
    hint: 'Commit the file, or correct the path. It starts at the root of the repository.',
  });
}
