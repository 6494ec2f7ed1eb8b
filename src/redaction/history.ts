import type { Queries } from '../db/database.ts';
import type { DatabaseContext } from '../environments/context.ts';
import { MASK, type Masker } from '../masking/masker.ts';
import { maskStoredProblems } from '../masking/problems.ts';
import { maskTask } from '../masking/tasks.ts';
import { type TaskResult } from '../protocol/messages.ts';
import type { Notice } from '../webhooks/notices.ts';
import { sealForWebhook, unsealForWebhook } from '../webhooks/sealed.ts';

const CHUNKS_A_READ = 16;

/** Masks what an environment's runs, approvals and deliveries have stored. */
export async function maskHistory(
  { db: { prisma }, keyring }: DatabaseContext,
  environmentId: string,
  masker: Masker,
): Promise<void> {
  const where = { environmentId };
  for (const { id, error, warnings } of await prisma.run.findMany({
    where,
    omit: { spec: true, plan: true },
  })) {
    await maskLog(prisma, id, masker);
    await maskTasks(prisma, id, masker);
    await maskChanges(prisma, id, masker);
    await prisma.run.updateMany({
      where: { id, error, warnings },
      data: {
        error: error && maskStoredProblems(masker, error),
        warnings: maskStoredProblems(masker, warnings),
      },
    });
  }
  for (const { id, message } of await prisma.approval.findMany({ where }))
    await prisma.approval.updateMany({ where: { id }, data: { message: message && masker.text(message) } });
  for (const { id, notice } of await prisma.delivery.findMany({ where })) {
    const data = {
      notice: sealForWebhook(
        keyring,
        'notice',
        maskNotice(masker, unsealForWebhook(keyring, 'notice', notice)),
      ),
    };
    await prisma.delivery.updateMany({ where: { id }, data });
  }
}

/** Each read starts with the last chunk of the one before, for a secret that lies across the two. */
async function maskLog(queries: Queries, runId: string, masker: Masker): Promise<void> {
  for (let from: bigint | undefined = 0n; from !== undefined;) {
    const chunks: { offset: bigint; data: Uint8Array }[] = await queries.logChunk.findMany({
      where: { runId, offset: { gte: from } },
      orderBy: { offset: 'asc' },
      take: CHUNKS_A_READ,
    });
    let rest = masker.overwrite(Buffer.concat(chunks.map(({ data }) => data)));
    for (const { offset, data } of chunks) {
      const masked = new Uint8Array(rest.subarray(0, data.length));
      rest = rest.subarray(data.length);
      if (Buffer.compare(masked, data) !== 0)
        await queries.logChunk.updateMany({ where: { runId, offset }, data: { data: masked } });
    }
    from = chunks.at(CHUNKS_A_READ - 1)?.offset;
  }
}

async function maskTasks(queries: Queries, runId: string, masker: Masker): Promise<void> {
  for (const { offset, tasks } of await queries.taskBatch.findMany({ where: { runId } })) {
    const masked = JSON.stringify((JSON.parse(tasks) as TaskResult[]).map((task) => maskTask(masker, task)));
    if (masked !== tasks)
      await queries.taskBatch.updateMany({ where: { runId, offset }, data: { tasks: masked } });
  }
}

async function maskChanges(queries: Queries, runId: string, masker: Masker): Promise<void> {
  for (const { id, target, summary } of await queries.change.findMany({ where: { runId } })) {
    if (masker.finds([target, summary]))
      await queries.change.updateMany({
        where: { id },
        data: { target: masker.text(target), summary: masker.text(summary) },
      });
  }
}

function maskNotice(masker: Masker, notice: Notice): Notice {
  if (!('environment' in notice)) return notice;
  const outputs = notice.environment.outputs.map((output) =>
    masker.finds(output.value) ? { ...output, value: MASK } : output,
  );
  const details = notice.details?.map((detail) => ({
    ...detail,
    approval: detail.approval && masker.text(detail.approval),
    message: masker.text(detail.message),
  }));
  return { ...notice, details, environment: { ...notice.environment, outputs } };
}
