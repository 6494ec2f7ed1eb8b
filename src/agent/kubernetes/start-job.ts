import { type Problem, problemOf, Refusal } from '../../problem.ts';
import { type Assignment, Unavailable } from '../../protocol/api.ts';
import type { PodsApi } from '../../protocol/pods.ts';
import { readToken } from '../../protocol/run-token.ts';
import { retryWhileUnavailable } from '../lease.ts';
import type { Cluster } from './cluster.ts';
import { describeJob, describeSecret, type JobSettings } from './manifests.ts';
import type { Job } from './objects.ts';
import { placePod } from './placement.ts';

export interface Executor extends JobSettings {
  api: PodsApi;
  cluster: Cluster;
}

const LONGEST_KEEP_SECONDS = 3600;

/** How long a run waits for its pod with no word from the agent, which may be restarting. It then returns to the queue. */
export function keepSecondsOf({ leaseSeconds, offlineSeconds }: JobSettings): number {
  return Math.min(leaseSeconds + offlineSeconds, LONGEST_KEEP_SECONDS);
}

export function notStarted(why: string): Problem {
  return { code: 'pod_not_started', message: `The run's pod did not start, so nothing was changed. ${why}` };
}

/** Gives a claimed run a Job, or fails the run. If the agent stops halfway, the run returns to the queue. */
export async function startJob(
  executor: Executor,
  assignment: Assignment,
  stopping: AbortSignal,
): Promise<Job | undefined> {
  const { api, cluster, config, leaseSeconds } = executor;
  const claim = readToken(assignment.token);
  const giveUpAt = performance.now() + config.startSeconds * 1000;

  async function create(): Promise<Job | undefined> {
    if (assignment.refusal) throw new Refusal('invalid', assignment.refusal);
    const placement = placePod(config, cluster.account, assignment.spec.placement);
    const [run] = await api.followRuns([{ ...claim, keepSeconds: leaseSeconds }]);
    if (!run?.isOpen) return undefined;
    if (run.cancelRequested) throw new Refusal('conflict', notStarted('The run was cancelled.'));
    const job = await cluster.createJob(placement.namespace, describeJob(executor, assignment, placement));
    await cluster.createSecret(placement.namespace, describeSecret(executor, job, assignment.token));
    await cluster.resumeJob(job);
    await api.followRuns([{ ...claim, keepSeconds: keepSecondsOf(executor) }]);
    return job;
  }

  try {
    return await retryWhileUnavailable(create, () => !stopping.aborted && performance.now() < giveUpAt);
  } catch (error) {
    if (error instanceof Unavailable && stopping.aborted) return undefined;
    const problem = problemOf(error);
    const isOfCluster = error instanceof Unavailable || problem.code === 'kubernetes_refused';
    const { message, ...rest } = isOfCluster ? notStarted((error as Error).message) : problem;
    await api.reportPodGone({
      ...claim,
      executor: null,
      error: { ...rest, message: message.slice(0, 5000) },
    });
    return undefined;
  }
}
