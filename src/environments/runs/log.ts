import type { Database, Queries } from '../../db/database.ts';
import { notify } from '../../db/notifications.ts';

const CHUNKS_A_READ = 16;

/** Repeating a write is harmless, so an agent may try again when it cannot tell whether the first arrived. */
export async function appendLog(
  queries: Queries,
  runId: string,
  offset: number,
  data: Buffer,
): Promise<void> {
  // The share lock keeps the run open until the chunk is in: whoever sees it closed has seen its whole log.
  await queries.$executeRaw`
    INSERT INTO log_chunks (run_id, "offset", data)
    SELECT id, ${offset}, ${data} FROM runs WHERE id = ${runId} AND status = 'running' FOR SHARE
    ON CONFLICT DO NOTHING`;
  await notify(queries, `log:${runId}`);
}

/** The log from a byte offset on, as far as it has been written. */
export async function* readLog(queries: Queries, runId: string, from: number): AsyncGenerator<Uint8Array> {
  const first = await queries.logChunk.findFirst({
    where: { runId, offset: { lte: from } },
    orderBy: { offset: 'desc' },
    select: { offset: true },
  });
  for (let next = first?.offset ?? from; ;) {
    const chunks = await queries.logChunk.findMany({
      where: { runId, offset: { gte: next } },
      orderBy: { offset: 'asc' },
      take: CHUNKS_A_READ,
    });
    for (const { offset, data } of chunks) {
      if (offset + data.length > from) yield data.subarray(Math.max(0, from - offset));
      next = offset + data.length;
    }
    if (chunks.length < CHUNKS_A_READ) return;
  }
}

/** The same, and then whatever is written until the run closes or the signal aborts. */
export async function* followLog(
  db: Database,
  runId: string,
  from: number,
  signal: AbortSignal,
): AsyncGenerator<Uint8Array> {
  const { prisma, notifications } = db;
  let offset = from;
  const isOpen = async (): Promise<boolean> =>
    (await prisma.run.count({ where: { id: runId, status: { in: ['queued', 'running'] } } })) > 0;
  const hasNews = async (): Promise<boolean> => {
    const [last] = await prisma.$queryRaw<{ size: number }[]>`
      SELECT "offset" + length(data) AS size FROM log_chunks WHERE run_id = ${runId} ORDER BY "offset" DESC LIMIT 1`;
    return (last?.size ?? 0) > offset || !(await isOpen());
  };

  do {
    const open = await isOpen();
    for await (const data of readLog(prisma, runId, offset)) {
      offset += data.length;
      yield data;
    }
    if (!open) return;
  } while (await notifications.until(`log:${runId}`, hasNews, signal));
}
