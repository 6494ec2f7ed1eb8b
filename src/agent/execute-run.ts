import { basename } from 'node:path';
import { executedKind } from '../grains/kinds.ts';
import type { Outcome } from '../grains/sdk/kind.ts';
import { problemOf } from '../problem.ts';
import { type RunResult } from '../protocol/messages.ts';
import { findGrainPath, keepGrainPath } from './grain-path.ts';
import { clearWorkspace } from './housekeeping.ts';
import { createLogWriter, type LogWriter } from './log-writer.ts';
import { buildRun, type RunContext } from './run-context.ts';
import { gatherSecrets, type RunSecrets } from './secrets.ts';
import { fetchSource } from './source-cache.ts';
import { createTaskWriter, type TaskWriter } from './task-writer.ts';
import { validateOutcome } from './validate-outcome.ts';
import { openWorkspace } from './workspace/workspace.ts';

const EVICTED = {
  code: 'interrupted',
  message: "Kubernetes stopped the run's pod, as it does when it drains a node.",
  hint: 'Reconcile the environment to run it again; "retries" does so unasked.',
};

/** Does a claimed run's work and stores its log. */
export async function executeRun(context: RunContext): Promise<RunResult> {
  const { api, assignment, lease, runtime } = context;
  const secrets = gatherSecrets(assignment);
  const output = createLogWriter(
    secrets.masker,
    (chunk) => lease.retry(() => api.appendOutput(chunk)),
    runtime.directory,
  );
  return executeWithLog(context, secrets, output).finally(output.close);
}

async function executeWithLog(
  context: RunContext,
  secrets: RunSecrets,
  output: LogWriter,
): Promise<RunResult> {
  const { api, assignment, lease, runtime } = context;
  const tasks = createTaskWriter(secrets.masker, (batch) => lease.retry(() => api.report({ tasks: batch })));
  const say = (line: string): Promise<void> => output.write(Buffer.from(`grainyard: ${line}\n`));

  const seconds = assignment.spec.timeoutSeconds ?? runtime.runTimeoutSeconds;
  const limit = startTimeLimit(seconds);
  const signal = AbortSignal.any([lease.stop, limit.signal, ...(runtime.evicted ? [runtime.evicted] : [])]);
  const outcome = await work(context, secrets, signal, { write: output.write, addTasks: tasks.add }).catch(
    failure,
  );
  limit.clear();

  const validated = validateOutcome(
    { ...outcome, warnings: [...assignment.warnings, ...secrets.warnings, ...outcome.warnings] },
    assignment.expected,
    secrets.masker,
  );
  // A run that got to its end before it could be stopped keeps its success.
  const result = {
    ...validated,
    ...(validated.error && whyStopped(validated, context, limit.signal, seconds)),
  };
  for (const { message } of result.warnings ?? []) await say(`warning: ${message}`);
  if (result.status !== 'succeeded') await say(result.error?.message ?? 'cancelled');
  if (result.error?.hint) await say(`hint: ${result.error.hint}`);
  return { ...result, logEnd: await output.finish(), tasksEnd: tasks.rest() };
}

async function work(
  context: RunContext,
  { masker, fresh }: RunSecrets,
  signal: AbortSignal,
  { write, addTasks }: { write: LogWriter['write']; addTasks: TaskWriter['add'] },
): Promise<Outcome> {
  const { agentApi, api, assignment, lease, runtime, follow } = context;
  if (assignment.refusal)
    return { error: assignment.refusal, changedNothing: true, outputs: {}, warnings: [] };
  if (fresh.length > 0) await lease.retry(() => api.report({ secrets: fresh }));
  const kind = executedKind(assignment.spec.kind);
  const path = await findGrainPath(context, kind.rescue !== undefined);
  await lease.retry(() => clearWorkspace(agentApi, runtime, basename(path), signal));
  const workspace = openWorkspace({
    agentDirectory: runtime.directory,
    runId: assignment.id,
    name: basename(path),
    environmentId: assignment.environmentId,
    spaceId: String(assignment.spaceId),
    isolation: runtime.isolation,
    warmRunners: runtime.warmRunners,
    env: runtime.env,
    signal,
    write,
    fetchSource: (source) => fetchSource(context, source),
  });
  lease.follow(workspace.keepUntil);
  let isStateSaved = true;
  let saves = 0;
  async function saveState(state: string): Promise<void> {
    const saved = { state, sequence: ++saves };
    isStateSaved = false;
    await lease.retry(() => api.saveState(saved));
    isStateSaved = true;
  }
  try {
    await keepGrainPath(context, workspace, path);
    return await kind.execute(
      assignment.spec.job,
      await buildRun(workspace, context, masker, { saveState, addTasks }),
    );
  } finally {
    // What is kept, or cannot be removed now, is left for `tidy`. That must not cost the run its result.
    const keep = lease.needsRescue() || !isStateSaved;
    // State that a crash left beside a stored result would be rescued as if it were newer.
    await workspace.close({ keep, follow: kind.rescue ? undefined : follow }).catch(() => undefined);
  }
}

function whyStopped(
  { error }: RunResult,
  { lease, runtime }: RunContext,
  limit: AbortSignal,
  seconds: number,
): Partial<RunResult> {
  if (lease.stop.aborted) return { status: 'cancelled', error: undefined };
  if (runtime.evicted?.aborted && !limit.aborted) return { status: 'interrupted', error: EVICTED };
  if (!limit.aborted) return error?.code === 'lease_expired' ? { status: 'interrupted' } : {};
  return {
    status: 'timed_out',
    error: {
      code: 'timed_out',
      message: `The run was stopped at its time limit of ${String(seconds)} seconds.`,
      hint: 'If it needs longer, give the grain or its action a larger "timeout".',
    },
  };
}

function failure(error: unknown): Outcome {
  return { error: problemOf(error), outputs: {}, warnings: [] };
}

/** Node fires a longer timer at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** A signal that aborts after any number of seconds, unless it is cleared first. */
function startTimeLimit(seconds: number): { signal: AbortSignal; clear: () => void } {
  const limit = new AbortController();
  let timer: NodeJS.Timeout;
  const wait = (ms: number): void => {
    const step = Math.min(ms, LONGEST_TIMER_MS);
    timer = setTimeout(() => {
      if (ms > step) wait(ms - step);
      else limit.abort();
    }, step);
  };
  wait(seconds * 1000);
  return {
    signal: limit.signal,
    clear() {
      clearTimeout(timer);
    },
  };
}
