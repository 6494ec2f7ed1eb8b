import { basename, join } from 'node:path';
import { executedKind } from '../grains/kinds.ts';
import type { Outcome } from '../grains/sdk/kind.ts';
import { problemOf } from '../problem.ts';
import type { Gateway } from '../runs/agent-api.ts';
import type { ClaimedRun } from '../runs/claim.ts';
import type { RunResult } from '../runs/close.ts';
import { findGrainPath, keepGrainPath } from './grain-path.ts';
import { clearWorkspace } from './housekeeping.ts';
import type { Lease } from './lease.ts';
import { createLogWriter } from './log-writer.ts';
import { buildRunContext, type RunContext } from './run-context.ts';
import type { AgentRuntime } from './runtime.ts';
import { gatherSecrets } from './secrets.ts';
import { cachedTree } from './source-cache.ts';
import { validateOutcome } from './validate-outcome.ts';
import { openWorkspace } from './workspace/workspace.ts';

/** Does a claimed run's work and stores its log. `follow` is given the removal of its files, if that goes on. */
export async function executeRun(
  gateway: Gateway,
  claimed: ClaimedRun,
  lease: Lease,
  runtime: AgentRuntime,
  follow: (removal: Promise<void>) => void,
): Promise<RunResult> {
  const credentials = await lease.retry(() => gateway.credentials(claimed)).catch(failure);
  const { masker, warnings, fresh } = gatherSecrets({
    claimed,
    credentials: Array.isArray(credentials) ? credentials : [],
  });
  const output = createLogWriter(masker, (offset, data) =>
    lease.retry(() => gateway.log(claimed, offset, data)),
  );
  const say = (line: string): Promise<void> => output.write(Buffer.from(`grainyard: ${line}\n`));

  const seconds = claimed.spec.timeoutSeconds ?? runtime.runTimeoutSeconds;
  const limit = startTimeLimit(seconds);
  const signal = AbortSignal.any([lease.stop, limit.signal]);
  const outcome = Array.isArray(credentials)
    ? await work(
        { gateway, claimed, lease, credentials, masker },
        fresh,
        runtime,
        signal,
        output.write,
        follow,
      ).catch(failure)
    : credentials;
  limit.clear();

  const validated = validateOutcome(
    { ...outcome, warnings: [...claimed.warnings, ...warnings, ...outcome.warnings] },
    claimed.expected,
    masker,
  );
  // A run that got to its end before it could be stopped keeps its success.
  const result = {
    ...validated,
    ...(validated.error && whyStopped(validated, lease.stop, limit.signal, seconds)),
  };
  for (const { message } of result.warnings ?? []) await say(`warning: ${message}`);
  if (result.status !== 'succeeded') await say(result.error?.message ?? 'cancelled');
  if (result.error?.hint) await say(`hint: ${result.error.hint}`);
  return { ...result, logEnd: await output.close() };
}

async function work(
  context: RunContext,
  freshSecrets: string[],
  runtime: AgentRuntime,
  signal: AbortSignal,
  write: (chunk: Buffer) => Promise<void>,
  follow: (removal: Promise<void>) => void,
): Promise<Outcome> {
  const { gateway, claimed, lease } = context;
  if (freshSecrets.length > 0) await lease.retry(() => gateway.addSecrets(claimed, freshSecrets));
  const kind = executedKind(claimed.spec.kind);
  const path = await findGrainPath(context, runtime, kind.rescue !== undefined);
  await lease.retry(() => clearWorkspace(gateway, runtime, basename(path), signal));
  const workspace = openWorkspace({
    agentDirectory: runtime.directory,
    runId: claimed.id,
    name: basename(path),
    environmentId: claimed.environmentId,
    spaceId: String(claimed.spaceId),
    isolation: runtime.isolation,
    warmRunners: runtime.warmRunners,
    env: runtime.env,
    signal,
    write,
    async fetchSource(source) {
      const { treeId, path } = await lease.retry(() => gateway.locate(claimed, source));
      const fetch = (): Promise<Uint8Array> => lease.retry(() => gateway.fetchTree(treeId));
      return { archive: await cachedTree(join(runtime.directory, 'trees'), treeId, fetch), path };
    },
  });
  lease.follow(workspace.keepUntil);
  let isStateSaved = true;
  async function saveState(state: string): Promise<void> {
    isStateSaved = false;
    await lease.retry(() => gateway.saveState(claimed.id, state));
    isStateSaved = true;
  }
  try {
    await keepGrainPath(context, workspace, path);
    return await kind.execute(claimed.spec.job, {
      ...(await buildRunContext(workspace, context)),
      saveState,
    });
  } finally {
    // What is kept, or cannot be removed now, is left for `tidy`. That must not cost the run its result.
    const keep = lease.lost.aborted || !isStateSaved;
    // State that a crash left beside a stored result would be rescued as if it were newer.
    await workspace.close({ keep, follow: kind.rescue ? undefined : follow }).catch(() => undefined);
  }
}

function whyStopped(
  { error }: RunResult,
  cancel: AbortSignal,
  limit: AbortSignal,
  seconds: number,
): Partial<RunResult> {
  if (cancel.aborted) return { status: 'cancelled', error: undefined };
  if (!limit.aborted) return error?.code === 'lease_expired' ? { status: 'interrupted' } : {};
  return {
    status: 'timed_out',
    error: {
      code: 'timed_out',
      message: `The run was stopped at its time limit of ${String(seconds)} seconds.`,
      hint: 'If it needs longer, give the grain a larger "timeout".',
    },
  };
}

function failure(error: unknown): Outcome {
  return { error: problemOf(error), outputs: {}, warnings: [] };
}

/** Node fires a longer timer at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** A signal that aborts after any number of seconds, unless it is cleared first. */
export function startTimeLimit(seconds: number): { signal: AbortSignal; clear: () => void } {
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
