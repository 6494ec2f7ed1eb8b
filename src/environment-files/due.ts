import { FILES_TASK } from '../catalog/environment-files.ts';
import type { Queries } from '../db/database.ts';
import { isDatabaseUnavailable } from '../db/errors.ts';
import type { Prisma } from '../db/generated/client.ts';
import { enqueue } from '../db/queue.ts';
import type { ServerContext } from '../environments/context.ts';
import { type Problem, Refusal } from '../problem.ts';
import { applyFile } from './apply.ts';
import { FileChanged, saveIfUnchanged, WITH_SURROUNDINGS } from './file.ts';

/** The spaces whose files this server is applying. One may wait for a slow git host. */
const underWay = new WeakMap<ServerContext, Set<number>>();

const FAULT: Problem = {
  code: 'internal_error',
  message: "The file could not be applied, through a fault in the server. The server's log has the cause.",
};

function dueFiles(queries: Queries): Prisma.EnvironmentFileWhereInput {
  return { isEnabled: true, isHeld: false, requests: { gt: queries.environmentFile.fields.answered } };
}

/** Covers a job that was lost, and a file that waits for its environment. */
export async function enqueueDueFiles(queries: Queries): Promise<void> {
  const spaces = await queries.environmentFile.groupBy({ by: ['spaceId'], where: dueFiles(queries) });
  await enqueue(
    queries,
    spaces.map(({ spaceId }) => ({ task: FILES_TASK, id: String(spaceId) })),
  );
}

/** The job's handler. Delivering it twice, late or to two servers is harmless. */
export async function applyDueFiles(context: ServerContext, spaceId: number): Promise<void> {
  const { prisma } = context.db;
  const spaces = underWay.get(context) ?? new Set();
  underWay.set(context, spaces);
  if (spaces.has(spaceId)) return;
  spaces.add(spaceId);
  try {
    const due = await prisma.environmentFile.findMany({
      where: { ...dueFiles(prisma), spaceId },
      select: { id: true },
      orderBy: { id: 'asc' },
    });
    for (const { id } of due) {
      await applyIfDue(context, id).catch((error: unknown) => {
        if (!(error instanceof FileChanged)) throw error;
      });
    }
  } finally {
    spaces.delete(spaceId);
  }
}

async function applyIfDue(context: ServerContext, id: number): Promise<void> {
  const { prisma } = context.db;
  // A sync that changes the file while its repository is being read also raises its version.
  const file = await prisma.environmentFile.findFirst({
    where: { ...dueFiles(prisma), id },
    include: WITH_SURROUNDINGS,
  });
  if (!file) return;
  try {
    await applyFile(context, file);
  } catch (error) {
    if (error instanceof FileChanged || isDatabaseUnavailable(error)) throw error;
    // Nothing has run, so the next sync may try again.
    const errors = JSON.stringify(error instanceof Refusal ? error.problems : [FAULT]);
    await saveIfUnchanged(prisma, file, { errors, answered: file.requests, seenCommits: null });
    if (!(error instanceof Refusal)) throw error;
  }
}
