import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import type { Logger } from 'pino';
import { Refusal } from '../../problem.ts';
import { type AgentApi, type Assignment, Unavailable } from '../../protocol/api.ts';
import type { Registration } from '../../protocol/messages.ts';
import type { PodsApi } from '../../protocol/pods.ts';
import { readToken } from '../../protocol/run-token.ts';
import { repeat } from '../../repeat.ts';
import { type AgentOptions, identifyProcess, type RunningAgent } from '../agent.ts';
import { startHeartbeat } from '../heartbeat.ts';
import { claimNext } from '../slots.ts';
import { createToolbox } from '../toolbox.ts';
import { inheritedEnvironment } from '../workspace/environment.ts';
import { connectToCluster } from './cluster.ts';
import { namespacesOf, readConfig } from './config.ts';
import { followJobs } from './follow-jobs.ts';
import { readInheritance } from './inheritance.ts';
import { selectorOf } from './manifests.ts';
import { type Executor, startJob } from './start-job.ts';

const LOOK_MS = 1000;
const FULL_MS = 100;
/** An outage is logged this often. */
const QUIET_MS = 60_000;

/** Gives each run that it claims to a Job. Stopping it leaves those Jobs running, and its next process finds them. */
export async function startKubernetesAgent(
  api: AgentApi & PodsApi,
  options: AgentOptions & Pick<Executor, 'server' | 'offlineSeconds'>,
  configFile: string,
  log: Logger,
): Promise<RunningAgent> {
  const config = await readConfig(configFile);
  const inheritance = await readInheritance(options);
  const cluster = await connectToCluster(config.cluster, options.env);
  const executor: Executor = { ...options, api, cluster, config, inheritance };
  await cluster.listJobs(config.namespace, selectorOf(executor)).catch((error: unknown) => {
    throw error instanceof Unavailable
      ? new Refusal('invalid', { code: 'invalid_setting', message: error.message })
      : error;
  });
  const followers = new Map(
    namespacesOf(config).map((namespace) => [namespace, followJobs(executor, namespace)]),
  );
  const starting = new Map<string, Promise<void>>();
  const busy = (): number =>
    new Set([...starting.keys(), ...[...followers.values()].flatMap((each) => each.open())]).size;
  const quietUntil = new Map<string, number>();
  const stopping = new AbortController();
  const turnedAway = new AbortController();

  async function look(): Promise<void> {
    // For the probes of the agent's pod.
    await writeFile(join(options.dataDir, 'alive'), '');
    const looks = [...followers].map(([namespace, follower]) =>
      follower.look().catch((error: unknown) => {
        if (performance.now() < (quietUntil.get(namespace) ?? 0)) return;
        quietUntil.set(namespace, performance.now() + QUIET_MS);
        log.warn({ namespace }, `The Jobs could not be followed. ${(error as Error).message}`);
      }),
    );
    await Promise.all(looks);
  }

  async function start(assignment: Assignment): Promise<void> {
    const { environmentId: environment, id: run, grain, phase } = assignment;
    try {
      const job = await startJob(executor, assignment, stopping.signal);
      if (job) followers.get(job.metadata.namespace)?.add(job);
      log.info(
        { environment, run, grain, phase, job: job?.metadata.name },
        job ? 'Job created' : 'run got no Job',
      );
    } catch (err) {
      log.warn({ environment, run, err }, 'the run got no Job, and returns to the queue');
    }
  }

  // Which tools a run has depends on its image, so its pod checks that.
  const abilities: Pick<Registration, 'isolation' | 'missingKinds'> = { isolation: 'pod', missingKinds: [] };

  async function fillSlots(): Promise<void> {
    while (!stopping.signal.aborted && !turnedAway.signal.aborted) {
      if (busy() >= options.concurrency) {
        await delay(FULL_MS);
        continue;
      }
      const claimed = await claimNext(api, abilities, options, { signal: stopping.signal, turnedAway, log });
      if (!claimed) continue;
      const { claim } = readToken(claimed.assignment.token);
      starting.set(
        claim,
        start(claimed.assignment).finally(() => starting.delete(claim)),
      );
    }
    await Promise.all(starting.values());
  }

  await look();
  const toolbox = createToolbox(inheritedEnvironment(options.env, []));
  const own = identifyProcess();
  const describe = (): Omit<Registration, 'seconds'> => ({
    ...{ ...own, ...abilities, draining: stopping.signal.aborted },
    ...{ slots: options.concurrency, busy: busy(), tools: toolbox.tools() },
  });
  const heartbeat = await startHeartbeat(api, describe, toolbox, options, log);
  const looking = repeat(LOOK_MS, look, log);
  const filling = fillSlots();
  return {
    name: options.name,
    isolation: 'pod',
    turnedAway: turnedAway.signal,
    async stop() {
      stopping.abort();
      await filling;
      await Promise.all([heartbeat.stop(), looking.stop()]);
      await cluster.close();
    },
  };
}
