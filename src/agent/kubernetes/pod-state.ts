import { RUN_CONTAINER } from './manifests.ts';
import type { ContainerStatus, Explained, Job, Pod } from './objects.ts';

// Reads, from a Job and its pods, what has become of them. Each text is Kubernetes's own.

const HOPELESS = ['InvalidImageName', 'ErrImageNeverPull'];
const LONGEST_MESSAGE = 2000;

/** Why no pod of the Job will ever start. Undefined while one still may. */
export function findStartFailure(job: Job, pods: Pod[]): string | undefined {
  const ended = pods.find(({ status }) => ['Failed', 'Succeeded'].includes(status.phase));
  const hopeless = pods
    .flatMap(containersOf)
    .find(({ state }) => HOPELESS.includes(state.waiting?.reason ?? ''));
  const failure = hopeless?.state.waiting ?? failureOf(job);
  return ended ? describeEnd(ended) : failure && explain(failure);
}

/** What holds up a pod. `warnings` are the Job's events, which say why it has none. */
export function describeDelay(pods: Pod[], warnings: Explained[]): string {
  const waits = pods.flatMap(containersOf).flatMap(({ state }) => state.waiting ?? []);
  const cause =
    pods
      .flatMap(({ status }) => status.conditions ?? [])
      .find(({ type, status }) => type === 'PodScheduled' && status === 'False') ??
    waits.find(({ message }) => message) ??
    waits[0] ??
    (pods.length === 0 ? warnings.at(-1) : undefined);
  if (cause) return explain(cause);
  const isRunning = pods.some(({ status }) => status.phase === 'Running');
  return isRunning ? 'It is running, but has not reached the server.' : 'Kubernetes gives no reason.';
}

/**
 * How the run's container ended, if its kubelet has said so. A pod that is merely missing or marked as failed is no
 * proof: its node may be cut off from the cluster and still be running it.
 */
export function findEnd(job: Job, podName: string, pod: Pod | undefined): string | undefined {
  if (pod?.status.containerStatuses?.some(({ name, state }) => name === RUN_CONTAINER && state.terminated))
    return describeEnd(pod);
  const failure = failureOf(job);
  return failure?.reason === 'PodFailurePolicy' && failure.message?.includes(`/${podName} `)
    ? explain(failure)
    : undefined;
}

function describeEnd(pod: Pod): string {
  const { status } = pod;
  const disruption = status.conditions?.find(({ type }) => type === 'DisruptionTarget');
  if (status.reason ?? disruption) return explain(disruption ?? status);
  const ends = containersOf(pod).flatMap(({ state }) => state.terminated ?? []);
  const { reason = 'Ended', exitCode = 0, message } = ends.find((end) => end.exitCode !== 0) ?? {};
  return explain({ reason: `${reason} (exit code ${String(exitCode)})`, message });
}

function failureOf({ status: { conditions = [] } }: Job): Explained | undefined {
  return conditions.find(
    ({ type, status }) => ['Failed', 'FailureTarget'].includes(type) && status === 'True',
  );
}

function containersOf({ status }: Pod): ContainerStatus[] {
  return [...(status.initContainerStatuses ?? []), ...(status.containerStatuses ?? [])];
}

function explain({ reason, message }: Explained): string {
  return [reason, message?.trim().slice(-LONGEST_MESSAGE)].filter(Boolean).join(': ');
}
