import type { Queries } from '../../db/database.ts';
import type { TaskResult } from '../../grains/run.ts';

/** `offset` is how many of the run's tasks come before these, which makes repeating a write harmless. */
export async function appendTasks(
  queries: Queries,
  runId: string,
  offset: number,
  tasks: TaskResult[],
): Promise<void> {
  await queries.$executeRaw`
    INSERT INTO task_batches (run_id, "offset", tasks)
    SELECT id, ${offset}, ${JSON.stringify(tasks)} FROM runs WHERE id = ${runId} AND status = 'running' FOR SHARE
    ON CONFLICT DO NOTHING`;
}

export async function readTasks(
  queries: Queries,
  runId: string,
  skip: number,
  take: number,
): Promise<TaskResult[]> {
  const first = await queries.taskBatch.findFirst({
    where: { runId, offset: { lte: skip } },
    orderBy: { offset: 'desc' },
    select: { offset: true },
  });
  const from = first?.offset ?? 0;
  const batches = await queries.taskBatch.findMany({
    where: { runId, offset: { gte: from, lt: skip + take } },
    orderBy: { offset: 'asc' },
  });
  return batches
    .flatMap(({ tasks }) => JSON.parse(tasks) as TaskResult[])
    .slice(skip - from, skip - from + take);
}
