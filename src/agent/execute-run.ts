import { basename, join } from 'node:path';
import type { ClaimedRun } from '../environments/runs/claim.ts';
import type { RunResult } from '../environments/runs/close.ts';
import type { Gateway } from '../environments/runs/gateway.ts';
import { judge } from '../environments/runs/judge.ts';
import type { Outcome } from '../grains/kind.ts';
import { executedKind } from '../grains/kinds.ts';
import { problemOf } from '../problem.ts';
import { equip, type Held } from './equip.ts';
import { findGrainPath, keepGrainPath } from './grain-path.ts';
import type { Lease } from './lease.ts';
import { createLogWriter } from './log-writer.ts';
import { clearWorkspace } from './rescue.ts';
import { gatherSecrets } from './secrets.ts';
import type { Site } from './site.ts';
import { startTimeLimit } from './time-limit.ts';
import { cachedTree } from './tree-cache.ts';
import { openWorkspace } from './workspace/workspace.ts';

/** Does a claimed run's work and stores its log. `follow` is given the removal of its files, if that goes on. */
export async function executeRun(
  gateway: Gateway,
  claimed: ClaimedRun,
  lease: Lease,
  site: Site,
  follow: (removal: Promise<void>) => void,
): Promise<RunResult> {
  const credentials = await lease.persist(() => gateway.credentials(claimed)).catch(failure);
  const { masker, warnings, fresh } = gatherSecrets({
    claimed,
    credentials: Array.isArray(credentials) ? credentials : [],
  });
  const output = createLogWriter(masker, (offset, data) =>
    lease.persist(() => gateway.log(claimed, offset, data)),
  );
  const say = (line: string): Promise<void> => output.write(Buffer.from(`grainyard: ${line}\n`));

  const seconds = claimed.spec.timeoutSeconds ?? site.runTimeoutSeconds;
  const limit = startTimeLimit(seconds);
  const signal = AbortSignal.any([lease.stop, limit.signal]);
  const outcome = Array.isArray(credentials)
    ? await work(
        { gateway, claimed, lease, credentials, masker },
        fresh,
        site,
        signal,
        output.write,
        follow,
      ).catch(failure)
    : credentials;
  limit.clear();

  const judged = judge(
    { ...outcome, warnings: [...claimed.warnings, ...warnings, ...outcome.warnings] },
    claimed.expected,
    masker,
  );
  // A run that got to its end before it could be stopped keeps its success.
  const result = { ...judged, ...(judged.error && whyStopped(judged, lease.stop, limit.signal, seconds)) };
  for (const { message } of result.warnings ?? []) await say(`warning: ${message}`);
  if (result.status !== 'succeeded') await say(result.error?.message ?? 'cancelled');
  if (result.error?.hint) await say(`hint: ${result.error.hint}`);
  return { ...result, logEnd: await output.close() };
}

async function work(
  held: Held,
  freshSecrets: string[],
  site: Site,
  signal: AbortSignal,
  write: (chunk: Buffer) => Promise<void>,
  follow: (removal: Promise<void>) => void,
): Promise<Outcome> {
  const { gateway, claimed, lease } = held;
  if (freshSecrets.length > 0) await lease.persist(() => gateway.addSecrets(claimed, freshSecrets));
  const kind = executedKind(claimed.spec.kind);
  const path = await findGrainPath(held, site, kind.rescue !== undefined);
  await lease.persist(() => clearWorkspace(gateway, site, basename(path), signal));
  const workspace = openWorkspace({
    agentDirectory: site.directory,
    runId: claimed.id,
    name: basename(path),
    environmentId: claimed.environmentId,
    spaceId: String(claimed.spaceId),
    isolation: site.isolation,
    warmRunners: site.warmRunners,
    env: site.env,
    signal,
    write,
    async fetchSource(source) {
      const { treeId, path } = await lease.persist(() => gateway.locate(claimed, source));
      const fetch = (): Promise<Uint8Array> => lease.persist(() => gateway.fetchTree(treeId));
      return { archive: await cachedTree(join(site.directory, 'trees'), treeId, fetch), path };
    },
  });
  lease.follow(workspace.keepUntil);
  let isStateSaved = true;
  async function saveState(state: string): Promise<void> {
    isStateSaved = false;
    await lease.persist(() => gateway.saveState(claimed.id, state));
    isStateSaved = true;
  }
  try {
    await keepGrainPath(held, workspace, path);
    return await kind.execute(claimed.spec.job, {
      ...(await equip(workspace, held)),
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
