import { EventEmitter, once } from 'node:events';
import { setTimeout as delay } from 'node:timers/promises';
import { Logger as QueueLogger, run, type TaskList, type WorkerEvents } from 'graphile-worker';
import type { Logger } from 'pino';
import { openPool } from './connection.ts';
import type { Queries } from './database.ts';

const RESTART_MS = 1000;
const STOP_MS = 2000;

/** A job only says "look at this row". It may be lost or delivered twice: the sweep and the rows cover both. */
export interface Job {
  task: string;
  id: string;
}

export async function enqueue(queries: Queries, jobs: Job[]): Promise<void> {
  if (jobs.length === 0) return;
  const rows = JSON.stringify(jobs.map((job) => ({ ...job, key: jobKey(job) })));
  await queries.$executeRaw`
    SELECT graphile_worker.add_job(
      job.task, json_build_object('id', job.id), max_attempts => 1, job_key => job.key, job_key_mode => 'preserve_run_at')
    FROM json_to_recordset(${rows}::json) AS job(task text, id text, key text)`;
}

export function jobKey({ task, id }: Job): string {
  return `${task}:${id}`;
}

/** The jobs that no worker has taken, or that one took a moment ago. */
export async function waitingJobKeys(queries: Queries): Promise<Set<string>> {
  const jobs = await queries.$queryRaw<{ key: string }[]>`
    SELECT key FROM graphile_worker.jobs
    WHERE attempts < max_attempts OR locked_at > now() - interval '5 seconds'`;
  return new Set(jobs.map(({ key }) => key));
}

/** A job that went down with its worker stays locked until the queue frees it, after four hours. It is never tried again. */
export async function removeDeadJobs(queries: Queries): Promise<void> {
  await queries.$executeRaw`
    SELECT graphile_worker.complete_jobs(array(
      SELECT id FROM graphile_worker.jobs WHERE attempts >= max_attempts AND locked_at IS NULL))`;
}

export interface Workers {
  /** Takes no more jobs, and resolves when those under way are done. */
  stop(): Promise<void>;
}

export type Handlers = Record<string, (id: string) => Promise<void>>;

/** Works the named tasks until stopped, starting again whenever the database has been away. */
export function startWorkers(url: string, handlers: Handlers, concurrency: number, log: Logger): Workers {
  const stopping = new AbortController();
  const pgPool = openPool(url, { max: 3 });
  const underWay = new Set<Promise<void>>();

  async function workUntilStopped(): Promise<void> {
    const events = new EventEmitter() as WorkerEvents;
    const broken = new AbortController();
    const over = AbortSignal.any([stopping.signal, broken.signal]);
    watchForBreakage(events, () => {
      broken.abort();
    });
    const runner = await run({
      pgPool,
      concurrency,
      events,
      taskList: asTasks(handlers, underWay, over, log),
      parsedCronItems: [],
      noHandleSignals: true,
      logger: new QueueLogger(() => (_level, message) => {
        log.debug(message);
      }),
      // Without batching, a job that finishes while Postgres is down ends the process.
      preset: { worker: { completeJobBatchDelay: 0, failJobBatchDelay: 0 } },
    });
    if (!over.aborted) await Promise.race([runner.promise, once(over, 'abort')]);
    runner.stop().catch(() => undefined);
    if (!stopping.signal.aborted) return;
    await Promise.all(underWay);
    // A runner that has once failed to mark a job as done miscounts what is pending, and never says that it has stopped.
    const stopped = new AbortController();
    await Promise.race([runner.promise, delay(STOP_MS, undefined, stopped)]).finally(() => {
      stopped.abort();
    });
  }

  const working = (async () => {
    while (!stopping.signal.aborted) {
      await workUntilStopped().catch((error: unknown) => {
        log.warn({ err: error }, 'the queue stopped');
      });
      await delay(RESTART_MS, undefined, { signal: stopping.signal }).catch(() => undefined);
    }
    await Promise.all(underWay);
    await pgPool.end();
  })();

  return {
    async stop() {
      stopping.abort();
      await working;
    },
  };
}

/** A runner takes no more jobs once it has failed to mark one as done, or in its first look, whose result it keeps. */
function watchForBreakage(events: WorkerEvents, onBroken: () => void): void {
  const trust = (): void => void events.off('worker:getJob:error', onBroken);
  events.on('worker:getJob:error', onBroken).once('worker:getJob:empty', trust).once('job:start', trust);
  events.on('pool:fatalError', onBroken);
}

/** No job fails in the queue's eyes: retrying is the sweep's work, also for a job that came too late. */
function asTasks(handlers: Handlers, underWay: Set<Promise<void>>, over: AbortSignal, log: Logger): TaskList {
  return Object.fromEntries(
    Object.entries(handlers).map(([task, handle]) => [
      task,
      async (payload: unknown) => {
        if (over.aborted) return;
        const { id } = payload as { id: string };
        const handling = handle(id).catch((error: unknown) => {
          log.error({ err: error, task, id }, 'a job failed');
        });
        underWay.add(handling);
        await handling;
        underWay.delete(handling);
      },
    ]),
  );
}
