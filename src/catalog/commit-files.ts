import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import { decodeText } from '../blueprint/decode.ts';
import type { CommitFiles } from '../grains/sdk/discovery.ts';
import { Refusal } from '../problem.ts';
import { readBlobs, SYMBOLIC_LINK, type TreeFile } from './blueprint-files.ts';
import type { Mirror } from './mirror.ts';

/** A file is parsed in one go, so its size bounds how long requests wait. */
export const MAX_FILE_BYTES = 128 * 1024;
const BATCH_BYTES = 4 * 1024 * 1024;

/** Usable for as long as the mirror is held. */
export function offerFiles(mirror: Mirror, listing: TreeFile[]): CommitFiles {
  const files = new Map(
    listing.filter(({ mode }) => mode !== SYMBOLIC_LINK).map((file) => [file.path, file]),
  );
  return {
    paths: new Set(files.keys()),
    async *read(paths) {
      const wanted = [...paths].flatMap((path) => files.get(path) ?? []);
      for (const batch of batchesOf(wanted.filter(({ size }) => size <= MAX_FILE_BYTES))) {
        const blobs = await readBlobs(mirror, new Set(batch.map(({ blobId }) => blobId)));
        for (const { path, blobId } of batch) {
          await yieldToEventLoop();
          const text = textOf(blobs.get(blobId) ?? new Uint8Array());
          if (text !== undefined) yield { path, text };
        }
      }
    },
  };
}

function* batchesOf(files: TreeFile[]): Generator<TreeFile[]> {
  let batch: TreeFile[] = [];
  let bytes = 0;
  for (const file of files) {
    batch.push(file);
    bytes += file.size;
    if (bytes < BATCH_BYTES) continue;
    yield batch;
    batch = [];
    bytes = 0;
  }
  yield batch;
}

export function textOf(content: Uint8Array): string | undefined {
  try {
    return decodeText(content);
  } catch (error) {
    if (error instanceof Refusal) return undefined;
    throw error;
  }
}
