import type { Queries } from '../../db/database.ts';
import { enqueue, type Job, jobKey, waitingJobKeys } from '../../db/queue.ts';

/** Servers pin sources, because agents have no access to git. */
export const PIN_TASK = 'pin_sources';

export function agentTask(agent: string): string {
  return `run:${agent}`;
}

/** The job that moves a queued run on. */
export function jobFor(run: {
  id: string;
  agent: string;
  needs?: string | null;
  pinned?: boolean;
  notBefore?: Date | null;
}): Job {
  return {
    task: run.pinned === false ? PIN_TASK : agentTask(run.agent),
    id: run.id,
    needs: run.needs,
    notBefore: run.notBefore,
  };
}

/** Gives a new job to each queued run whose job went down with a process. */
export async function replaceLostJobs(queries: Queries): Promise<void> {
  const queued = await queries.run.findMany({
    where: { status: 'queued', environment: { runsHeld: false } },
    select: { id: true, agent: true, needs: true, pinned: true, notBefore: true, environmentId: true },
    orderBy: { serial: 'asc' },
  });
  if (queued.length === 0) return;
  const waiting = await waitingJobKeys(queries);
  const ranks = new Map<string, number>();
  const jobs = queued.map((run) => {
    const priority = ranks.get(run.environmentId) ?? 0;
    ranks.set(run.environmentId, priority + 1);
    return { ...jobFor(run), priority };
  });
  await enqueue(
    queries,
    jobs.filter((job) => !waiting.has(jobKey(job))),
  );
}
