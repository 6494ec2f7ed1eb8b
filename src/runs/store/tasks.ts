import type { Queries } from '../../db/database.ts';
import { Prisma } from '../../db/generated/client.ts';
import { type Paged, type Paging, slicePage } from '../../db/paging.ts';
import { SINCE_DESTROY } from '../../environments/store/runs.ts';
import { type TaskResult } from '../../protocol/messages.ts';
import { insertionOfChanges } from './findings.ts';

/** Like its log, a run's list of tasks keeps its start and its end. */
export const HEAD_TASKS = 90_000;
export const TAIL_TASKS = 10_000;
/** Of a run's tasks, for the space's changes. This only bounds a playbook that never ends. */
const MOST_SEARCHED = 2_000_000;

/** `offset` is how many of the run's tasks come before these, which makes repeating a write harmless. */
export async function appendTasks(
  queries: Queries,
  runId: string,
  offset: number,
  tasks: TaskResult[],
): Promise<void> {
  const tailStart = offset + tasks.length - TAIL_TASKS;
  const changes = tasks
    .filter(({ changed }) => changed && offset < MOST_SEARCHED)
    .map(({ host, task }) => ({ target: host, summary: task }));
  await queries.$executeRaw`
    WITH stored AS (
      INSERT INTO task_batches (run_id, "offset", tasks)
      SELECT id, ${offset}, ${JSON.stringify(tasks)} FROM runs WHERE id = ${runId} AND status = 'running' AND ${offset}::int >= coalesce(
        (SELECT "offset" + json_array_length(tasks::json) FROM task_batches WHERE run_id = ${runId} ORDER BY "offset" DESC LIMIT 1), 0)
      FOR SHARE
      ON CONFLICT DO NOTHING
      RETURNING run_id),
    changed AS (${insertionOfChanges(Prisma.sql`(SELECT run_id FROM stored)`, changes)})
    DELETE FROM task_batches
    WHERE run_id = (SELECT run_id FROM stored) AND "offset" >= ${HEAD_TASKS}
      AND "offset" < (SELECT max("offset") FROM task_batches WHERE run_id = ${runId} AND "offset" <= ${tailStart})`;
}

/** The search is of the play, the task, its module and the host. */
export interface TaskFilter extends Paging {
  statuses?: TaskResult['status'][];
  host?: string;
  changed?: boolean;
  failuresFirst?: boolean;
}

export async function listTasks(
  queries: Queries,
  runId: string,
  { statuses, host, changed, failuresFirst, ...paging }: TaskFilter,
): Promise<Paged<TaskResult> & { leftOut: number }> {
  const { skip = 0, take = Infinity, search } = paging;
  if (!failuresFirst && (statuses ?? host ?? changed ?? search) === undefined)
    return readTasks(queries, runId, skip, take);
  // Tasks are stored in batches of JSON text, and a run keeps a bounded number of them.
  const { items, leftOut } = await readTasks(queries, runId, 0, Infinity);
  const matches = items.filter(
    (task) =>
      (statuses?.includes(task.status) ?? true) &&
      task.host === (host ?? task.host) &&
      task.changed === (changed ?? task.changed),
  );
  const rank = ({ status }: TaskResult): number => (status === 'failed' || status === 'unreachable' ? 0 : 1);
  if (failuresFirst) matches.sort((a, b) => rank(a) - rank(b));
  return { ...slicePage(matches, paging, (each) => [each.play, each.task, each.action, each.host]), leftOut };
}

/** The tail is listed only once the run has closed, so that `skip` always means the same tasks. */
async function readTasks(
  queries: Queries,
  runId: string,
  skip: number,
  take: number,
): Promise<Paged<TaskResult> & { leftOut: number }> {
  const open = (await queries.run.count({ where: { id: runId, status: { in: ['queued', 'running'] } } })) > 0;
  const last = await queries.taskBatch.findFirst({ where: { runId }, orderBy: { offset: 'desc' } });
  const total = last ? last.offset + parse(last).length : 0;
  const leftOut = Math.max(0, total - HEAD_TASKS - (open ? 0 : TAIL_TASKS));
  const end = Math.min(skip + take, total - leftOut);
  const head = await readRange(queries, runId, skip, Math.min(end, HEAD_TASKS));
  const tail = await readRange(queries, runId, Math.max(skip, HEAD_TASKS) + leftOut, end + leftOut);
  return { items: [...head, ...tail], total: total - leftOut, leftOut };
}

/** The tasks of a grain's deploys, since the last deploy that succeeded. */
export async function listDeployTasks(
  queries: Queries,
  environmentId: string,
  key: string,
): Promise<TaskResult[]> {
  const batches = await queries.$queryRaw<{ tasks: string }[]>`
    WITH deploys AS (
      SELECT id, serial, status FROM runs r
      WHERE environment_id = ${environmentId} AND grain_key = ${key} AND phase = 'deploy' AND ${SINCE_DESTROY})
    SELECT tasks FROM deploys JOIN task_batches ON run_id = id
    WHERE serial >= (SELECT coalesce(max(serial), 0) FROM deploys WHERE status = 'succeeded')`;
  return batches.flatMap(parse);
}

async function readRange(queries: Queries, runId: string, from: number, to: number): Promise<TaskResult[]> {
  if (from >= to) return [];
  const first = await queries.taskBatch.findFirst({
    where: { runId, offset: { lte: from } },
    orderBy: { offset: 'desc' },
    select: { offset: true },
  });
  const start = first?.offset ?? 0;
  const batches = await queries.taskBatch.findMany({
    where: { runId, offset: { gte: start, lt: to } },
    orderBy: { offset: 'asc' },
  });
  return batches.flatMap(parse).slice(from - start, to - start);
}

function parse({ tasks }: { tasks: string }): TaskResult[] {
  return JSON.parse(tasks) as TaskResult[];
}
