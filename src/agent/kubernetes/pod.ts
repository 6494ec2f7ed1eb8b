import { randomUUID } from 'node:crypto';
import { setTimeout as delay } from 'node:timers/promises';
import type { Logger } from 'pino';
import { executedKind } from '../../grains/kinds.ts';
import type { Problem } from '../../problem.ts';
import type { AgentApi, Assignment, RunApi } from '../../protocol/api.ts';
import type { Admission } from '../../protocol/pods.ts';
import { rescueAbandoned } from '../housekeeping.ts';
import { createHttpRunApi } from '../http/agent-api.ts';
import { connect } from '../http/connection.ts';
import { callWhenUp } from '../http/remote-agent.ts';
import { retryWhileUnavailable, termOf } from '../lease.ts';
import { executeAndReport } from '../report-run.ts';
import { type AgentRuntime, createRuntime, type RuntimeSettings } from '../runtime.ts';
import { createToolbox } from '../toolbox.ts';

/** The highest that a run may send: what is found in its files afterwards is newer than all that it saved. */
const LAST_SEQUENCE = 2 ** 30;
const IDLE_MS = 60_000;
/** The run's token and the pod's settings, and what a run has its own value for. */
const NOT_INHERITED = /^(GRAINYARD_\w+|HOME|PWD|OLDPWD)$/;

export interface PodSettings extends Omit<RuntimeSettings, 'isolation' | 'passEnv'> {
  server: string;
  runToken: string;
  pod: string;
}

/** What a run's pod does: it asks to be the run's one executor, executes the run and reports it. */
export async function executeInPod(settings: PodSettings, evicted: AbortSignal, log: Logger): Promise<void> {
  const { server, runToken, pod, leaseSeconds } = settings;
  const connection = connect(server, settings.env);
  // An image sets variables for its tools, and a cluster sets those by which tools find the service account's credentials.
  const passEnv = Object.keys(settings.env).filter((name) => !NOT_INHERITED.test(name));
  // The pod is the isolation.
  const runtime = {
    ...(await createRuntime({ ...settings, passEnv, isolation: 'off', warm: false }, log)),
    evicted,
  };
  const request: Admission = { executor: `${pod}/${randomUUID()}`, leaseSeconds: termOf(leaseSeconds) };
  let leasedAt = 0;
  try {
    const assignment = await callWhenUp(() => {
      if (evicted.aborted) return Promise.resolve(undefined);
      leasedAt = performance.now();
      return connection.call<Assignment | undefined>(runToken, 'admit', request);
    }, log);
    if (!assignment) {
      if (!evicted.aborted) log.warn('Another pod has this run, so this one does nothing.');
      // If it ended, Kubernetes would count the Job as over, and stop the pod that has the run.
      while (!evicted.aborted) await delay(IDLE_MS, undefined, { signal: evicted }).catch(() => undefined);
      return;
    }
    const api = withRunToken(createHttpRunApi(connection, runToken));
    const refusal = assignment.refusal ?? (await findMissingTool(assignment, runtime));
    await executeAndReport(
      api,
      { assignment: { ...assignment, refusal }, leasedAt },
      runtime,
      () => undefined,
      log,
    );
    // The pod's files end with it, so it offers state that the server lacks for as long as it is left to.
    await retryWhileUnavailable(
      () => rescueAbandoned(api, runtime, new Set()),
      () => true,
    );
  } finally {
    await connection.close();
  }
}

/** What executing a run needs of an agent's calls, for a pod, whose files are all that run's. */
function withRunToken(api: RunApi): Pick<AgentApi, 'forRun' | 'findFinished' | 'recover'> {
  return {
    forRun: () => api,
    findFinished: (ids) => Promise.resolve(ids),
    async recover({ state }) {
      if (state !== undefined) await api.saveState({ state, sequence: LAST_SEQUENCE });
    },
  };
}

async function findMissingTool({ spec }: Assignment, { env }: AgentRuntime): Promise<Problem | undefined> {
  const toolbox = createToolbox(env);
  await toolbox.survey();
  const kind = executedKind(spec.kind);
  if (kind.setsPath(spec.job) || !toolbox.missingKinds().includes(spec.kind)) return undefined;
  const tools = kind.tools.map((group) => group.map(({ program }) => program).join(' or ')).join(', and ');
  return {
    code: 'tool_missing',
    message: `The image of the run's pod lacks what a grain of kind "${spec.kind}" needs: ${tools}.`,
    hint: 'Add it to the agent\'s image, or give the grain an "image" that has it.',
  };
}
