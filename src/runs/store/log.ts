import { type Database, type Queries, queryAlone } from '../../db/database.ts';
import { Prisma } from '../../db/generated/client.ts';
import { notification } from '../../db/notifications.ts';
import type { Masker } from '../../masking/masker.ts';
import { LOG_HEAD_BYTES, LOG_TAIL_BYTES, type Output } from '../../protocol/messages.ts';

const CHUNKS_A_READ = 4;

const FULL = Buffer.from(
  '\ngrainyard: The log is nearly full. Its last 2 MiB follow once the run is over.\n',
);
const REMOVED = Buffer.from('grainyard: This log was older than GRAINYARD_KEEP_LOG_DAYS, and was removed.\n');

/** A line of ours, or a range of the run's output. */
type Part = Buffer | { start: number; length: number };

interface Layout {
  open: boolean;
  parts: Part[];
}

/**
 * `offset` counts all of the run's output. Past the log's head, each chunk pushes out those that are no longer in
 * its tail. A chunk that does not come after the last is ignored. That bounds a log, and makes repeating a write harmless.
 */
export async function appendLog(
  db: Database,
  runId: string,
  { offset, data }: Output,
  unfinished = 0,
): Promise<void> {
  const tailStart = offset + data.length - LOG_TAIL_BYTES;
  // The share lock keeps the run open until the chunk is in: whoever sees it closed has seen its whole log.
  const statement = Prisma.sql`
    WITH stored AS (
      INSERT INTO log_chunks (run_id, "offset", data, unfinished)
      SELECT id, ${offset}, ${data}, ${unfinished} FROM runs WHERE id = ${runId} AND status = 'running' AND ${offset}::bigint >= coalesce(
        (SELECT "offset" + length(data) FROM log_chunks WHERE run_id = ${runId} ORDER BY "offset" DESC LIMIT 1), 0)
      FOR SHARE
      ON CONFLICT DO NOTHING
      RETURNING run_id),
    dropped AS (
      DELETE FROM log_chunks
      WHERE run_id = (SELECT run_id FROM stored) AND "offset" >= ${LOG_HEAD_BYTES} AND "offset" < ${tailStart}
        AND "offset" + length(data) <= ${tailStart})
    ${notification([`log:${runId}`])}`;
  await queryAlone(db, statement);
}

/** Masks the chunk that comes next. A secret may start in the chunks before it, which are then masked too. */
export async function maskEndOfLog(
  db: Database,
  runId: string,
  { offset, data }: Output,
  masker: Masker,
): Promise<Output & { unfinished: number }> {
  const earlier = await queryAlone<{ offset: string; data: Buffer }>(
    db,
    Prisma.sql`
      SELECT "offset", data FROM log_chunks WHERE run_id = ${runId} AND "offset" < ${offset} AND "offset" >= (
        SELECT max("offset") FROM log_chunks WHERE run_id = ${runId} AND "offset" <= (
          SELECT greatest(0, "offset" + length(data) - unfinished - 1) FROM log_chunks
          WHERE run_id = ${runId} AND "offset" < ${offset} ORDER BY "offset" DESC LIMIT 1))
      ORDER BY "offset"`,
  );
  const all = Buffer.concat([...earlier.map((chunk) => chunk.data), data]);
  let rest = masker.overwrite(all);
  for (const chunk of earlier) {
    const masked = new Uint8Array(rest.subarray(0, chunk.data.length));
    rest = rest.subarray(masked.length);
    if (!chunk.data.equals(masked))
      await db.prisma.logChunk.updateMany({
        where: { runId, offset: BigInt(chunk.offset) },
        data: { data: masked },
      });
  }
  return { offset, data: rest, unfinished: masker.countUnfinished(all) };
}

/** The log from a byte offset on, as far as it has been written. */
export async function* readLog(queries: Queries, runId: string, from: number): AsyncGenerator<Uint8Array> {
  yield* readParts(queries, runId, (await layOut(queries, runId)).parts, from);
}

/** The same, and then whatever is written until the run closes or the signal aborts. */
export async function* followLog(
  { prisma, notifications }: Database,
  runId: string,
  from: number,
  signal: AbortSignal,
): AsyncGenerator<Uint8Array> {
  let offset = from;
  let layout: Layout = { open: true, parts: [] };
  const hasNews = async (): Promise<boolean> => {
    layout = await layOut(prisma, runId);
    return !layout.open || layout.parts.reduce((size, { length }) => size + length, 0) > offset;
  };

  while (layout.open && !signal.aborted && (await notifications.until(`log:${runId}`, hasNews, signal))) {
    for await (const data of readParts(prisma, runId, layout.parts, offset)) {
      offset += data.length;
      yield data;
    }
  }
}

/** What readers see only ever grows, which keeps their offsets valid. So the tail is hidden while it still moves. */
async function layOut(queries: Queries, runId: string): Promise<Layout> {
  const [run] = await queries.$queryRaw<{ open: boolean; removed: boolean; size: bigint | null }[]>`
    SELECT status IN ('queued', 'running') AS open, log_removed AS removed,
      (SELECT "offset" + length(data) - CASE WHEN status = 'running' THEN unfinished ELSE 0 END
       FROM log_chunks WHERE run_id = ${runId} ORDER BY "offset" DESC LIMIT 1) AS size
    FROM runs WHERE id = ${runId}`;
  if (!run || run.removed) return { open: false, parts: [REMOVED] };
  const { open } = run;
  const size = Number(run.size);
  const head = { start: 0, length: Math.min(size, LOG_HEAD_BYTES) };
  if (size === head.length) return { open, parts: [head] };
  if (open) return { open, parts: [head, FULL] };
  const start = Math.max(LOG_HEAD_BYTES, size - LOG_TAIL_BYTES);
  const gap = Buffer.from(`grainyard: ${String(start - LOG_HEAD_BYTES)} bytes were left out here.\n`);
  return { open, parts: [head, FULL, gap, { start, length: size - start }] };
}

async function* readParts(
  queries: Queries,
  runId: string,
  parts: Part[],
  from: number,
): AsyncGenerator<Uint8Array> {
  let skip = from;
  for (const part of parts) {
    if (skip < part.length) {
      if ('start' in part) yield* readOutput(queries, runId, part.start + skip, part.start + part.length);
      else yield part.subarray(skip);
    }
    skip = Math.max(0, skip - part.length);
  }
}

async function* readOutput(
  queries: Queries,
  runId: string,
  from: number,
  to: number,
): AsyncGenerator<Uint8Array> {
  for (let next = from; next < to;) {
    const chunks = await queries.$queryRaw<{ offset: bigint; data: Uint8Array }[]>`
      SELECT "offset", data FROM log_chunks
      WHERE run_id = ${runId} AND "offset" < ${to} AND "offset" + length(data) > ${next}
        AND "offset" >= (SELECT max("offset") FROM log_chunks WHERE run_id = ${runId} AND "offset" <= ${next})
      ORDER BY "offset" LIMIT ${CHUNKS_A_READ}`;
    if (chunks.length === 0) return;
    for (const { offset, data } of chunks) {
      const start = Number(offset);
      yield data.subarray(Math.max(0, next - start), to - start);
      next = start + data.length;
    }
  }
}
