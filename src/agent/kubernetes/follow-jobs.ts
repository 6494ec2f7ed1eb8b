import type { Problem } from '../../problem.ts';
import type { FollowedRun } from '../../protocol/pods.ts';
import { claimOf, selectorOf } from './manifests.ts';
import type { Job, Pod } from './objects.ts';
import { describeDelay, findEnd, findStartFailure } from './pod-state.ts';
import { type Executor, keepSecondsOf, notStarted } from './start-job.ts';

/** With no Job known, one can only have come from another process of the agent. */
const IDLE_MS = 5000;

interface Followed {
  job: Job;
  isOpen: boolean;
  /** On `performance.now()`: since when its run has been seen open, or else closed. */
  since: number;
}

export interface JobFollower {
  add(job: Job): void;
  /** The claims whose runs are open. */
  open(): string[];
  /** Looks at the Jobs once, and does what is due. All that it needs is in the cluster and on the server. */
  look(): Promise<void>;
}

/** Follows the agent's Jobs in one namespace. Any number of its processes may do so at once. */
export function followJobs(executor: Executor, namespace: string): JobFollower {
  const { api, cluster, config } = executor;
  const selector = selectorOf(executor);
  const known = new Map<string, Followed>();
  let lookedAt = -Infinity;

  function add(job: Job): Followed {
    const { claim } = claimOf(job);
    const followed = { isOpen: true, since: performance.now(), ...known.get(claim), job };
    known.set(claim, followed);
    return followed;
  }

  async function remove(job: Job): Promise<void> {
    await cluster.deleteJob(job);
    known.delete(claimOf(job).claim);
  }

  /** The Job goes once the run is seen closed, because its pod may be admitted just now. */
  const failUnstarted = (job: Job, why: string): Promise<void> =>
    api.reportPodGone({ ...claimOf(job), executor: null, error: notStarted(why) });

  async function followPending(
    job: Job,
    pods: Pod[],
    { cancelRequested }: FollowedRun,
    seconds: number,
  ): Promise<void> {
    const failure = cancelRequested ? 'The run was cancelled.' : findStartFailure(job, pods);
    if (failure !== undefined) return failUnstarted(job, failure);
    if (seconds < config.startSeconds || job.spec.suspend) return;
    const cause = describeDelay(pods, await cluster.listWarnings(job));
    await failUnstarted(job, `After ${String(config.startSeconds)} seconds: ${cause}`);
  }

  async function follow(followed: Followed, pods: Pod[], run: FollowedRun | undefined): Promise<void> {
    const { job } = followed;
    if (!run) return remove(job);
    if (followed.isOpen !== run.isOpen)
      Object.assign(followed, { isOpen: run.isOpen, since: performance.now() });
    const seconds = (performance.now() - followed.since) / 1000;
    if (run.executor === null) return run.isOpen ? followPending(job, pods, run, seconds) : remove(job);

    const [podName = ''] = run.executor.split('/');
    const pod = pods.find(({ metadata }) => metadata.name === podName);
    const end = findEnd(job, podName, pod);
    if (end !== undefined)
      await api.reportPodGone({ ...claimOf(job), executor: run.executor, error: interrupted(end) });
    // A pod that was cut off may still be stopping its tools, and have state to hand in.
    const patience = executor.offlineSeconds + job.spec.template.spec.terminationGracePeriodSeconds;
    if (end !== undefined || (!run.isOpen && (!pod || seconds > patience))) await remove(job);
  }

  async function forgetDeleted(job: Job): Promise<void> {
    await failUnstarted(job, 'Its Job was deleted.');
    known.delete(claimOf(job).claim);
  }

  async function look(): Promise<void> {
    if (known.size === 0 && performance.now() - lookedAt < IDLE_MS) return;
    lookedAt = performance.now();
    const before = [...known.values()];
    const jobs = await cluster.listJobs(namespace, selector);
    const listed = jobs.map(add);
    await Promise.all(
      before
        .filter(({ job }) => !jobs.some(({ metadata }) => metadata.name === job.metadata.name))
        .map(({ job }) => forgetDeleted(job)),
    );
    if (jobs.length === 0) return;

    const pods = await cluster.listPods(namespace, selector);
    // A Job that stays suspended was left half made, so its claim is allowed to run out.
    const claims = jobs.map((job) => ({
      ...claimOf(job),
      keepSeconds: job.spec.suspend ? 0 : keepSecondsOf(executor),
    }));
    const runs = await api.followRuns(claims).catch((error: unknown) => {
      // Pods cannot reach the server either, which must not use up their time.
      for (const followed of listed) followed.since = performance.now();
      throw error;
    });
    const work = listed.map((followed) => {
      const { job } = followed;
      const own = pods.filter(({ metadata }) =>
        metadata.ownerReferences?.some(({ uid }) => uid === job.metadata.uid),
      );
      return follow(
        followed,
        own,
        runs.find(({ claim }) => claim === claimOf(job).claim),
      );
    });
    await Promise.allSettled(work);
    await Promise.all(work);
  }

  return { add, look, open: () => [...known].filter(([, { isOpen }]) => isOpen).map(([claim]) => claim) };
}

function interrupted(end: string): Problem {
  return {
    code: 'interrupted',
    message: `The run's pod ended before the run did, so its effects are unknown. ${end}`,
    hint: 'It may have got further than its log shows. Reconcile the environment to run it again; "retries" does so unasked.',
  };
}
