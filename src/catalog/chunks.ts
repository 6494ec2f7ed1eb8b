import { createHash } from 'node:crypto';
import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import { type Database, queryAlone } from '../db/database.ts';
import { Prisma } from '../db/generated/client.ts';

// An archive is cut where its content says so, and not at fixed offsets. So an edit changes only the chunks around it.
// Each chunk is a gzip member, and gzip reads members that follow each other as one file.

const SHORTEST = 64 * 1024;
const LONGEST = 1024 * 1024;
/** A cut follows a byte at which the rolling hash has these bits clear: once in 128 KiB. */
const CUT_BITS = 0xffff8000 | 0;
/** A random number for each byte, as in FastCDC. Other numbers would cut elsewhere, and share no stored chunk. */
const GEAR = Int32Array.from({ length: 256 }, (_, byte) =>
  createHash('sha256').update(Uint8Array.of(byte)).digest().readInt32BE(),
);

/** Stores the chunks of a stream that are not stored yet. Gives the ids of all, in order. */
export async function storeChunks(db: Database, stream: AsyncIterable<Uint8Array>): Promise<string[]> {
  const ids: string[] = [];
  for await (const chunk of cutIntoChunks(stream)) {
    const id = createHash('sha256').update(chunk).digest('base64url');
    const known = await queryAlone(
      db,
      Prisma.sql`UPDATE chunks SET used_at = now() WHERE id = ${id} RETURNING id`,
    );
    if (known.length === 0) {
      const data = await promisify(gzip)(chunk);
      await queryAlone(
        db,
        Prisma.sql`INSERT INTO chunks (id, data) VALUES (${id}, ${data}) ON CONFLICT DO NOTHING`,
      );
    }
    ids.push(id);
  }
  return ids;
}

export async function* readChunks(db: Database, ids: string[]): AsyncGenerator<Uint8Array> {
  for (const id of ids) {
    const [chunk] = await queryAlone<{ data: Buffer }>(
      db,
      Prisma.sql`SELECT data FROM chunks WHERE id = ${id}`,
    );
    if (!chunk) throw new Error(`The chunk ${id} of a stored source is gone.`);
    yield chunk.data;
  }
}

async function* cutIntoChunks(stream: AsyncIterable<Uint8Array>): AsyncGenerator<Buffer> {
  let pieces: Uint8Array[] = [];
  let length = 0;
  for await (const data of stream) {
    let rest = data;
    for (let cut = findCut(pieces, length, rest); cut !== undefined; cut = findCut([], 0, rest)) {
      yield Buffer.concat([...pieces, rest.subarray(0, cut)]);
      [pieces, length, rest] = [[], 0, rest.subarray(cut)];
    }
    pieces.push(rest);
    length += rest.length;
  }
  if (length > 0) yield Buffer.concat(pieces);
}

/** Where in `data` the chunk ends that has `length` bytes so far. The hash depends on the last 32 bytes alone. */
function findCut(pieces: Uint8Array[], length: number, data: Uint8Array): number | undefined {
  let hash = 0;
  for (const byte of Buffer.concat(pieces.slice(-32).map((piece) => piece.subarray(-32))))
    hash = ((hash << 1) + (GEAR[byte] ?? 0)) | 0;
  for (let at = Math.max(0, SHORTEST - 32 - length); at < data.length; at++) {
    hash = ((hash << 1) + (GEAR[data[at] ?? 0] ?? 0)) | 0;
    const size = length + at + 1;
    if (size >= LONGEST || (size >= SHORTEST && (hash & CUT_BITS) === 0)) return at + 1;
  }
  return undefined;
}
