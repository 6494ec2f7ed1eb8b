import { join } from 'node:path';
import type { Logger } from 'pino';
import { secretTexts } from '../access/credential-secret.ts';
import { createMasker } from '../access/masking.ts';
import type { ClaimedRun } from '../environments/runs/claim.ts';
import type { RunResult } from '../environments/runs/close.ts';
import type { Gateway } from '../environments/runs/gateway.ts';
import { judge } from '../environments/runs/judge.ts';
import type { Outcome } from '../grains/kind.ts';
import { executedKind } from '../grains/kinds.ts';
import { problemOf } from '../problem.ts';
import { equip, type Held } from './equip.ts';
import { holdLease, type Lease } from './lease.ts';
import { createLogWriter } from './log-writer.ts';
import type { Site } from './site.ts';
import { cachedTree } from './tree-cache.ts';
import { openWorkspace } from './workspace/workspace.ts';

/** Sees a claimed run through to its stored result. */
export async function executeRun(
  gateway: Gateway,
  claimed: ClaimedRun,
  site: Site,
  log: Logger,
): Promise<void> {
  const lease = holdLease(gateway, claimed, site.leaseSeconds);
  log.info('run started');
  try {
    const result = await resultOf(gateway, claimed, lease, site);
    await lease.persist(() => gateway.finish(claimed, result));
    log.info({ status: result.status }, 'run finished');
  } catch (error) {
    if (!lease.lost.aborted) throw error;
    log.warn('run interrupted: its lease was lost');
  } finally {
    lease.release();
  }
}

async function resultOf(gateway: Gateway, claimed: ClaimedRun, lease: Lease, site: Site): Promise<RunResult> {
  const credentials = await lease.persist(() => gateway.credentials(claimed)).catch(failure);
  const secrets = Array.isArray(credentials) ? credentials.flatMap(secretTexts) : [];
  const masker = createMasker([...claimed.spec.secrets, ...secrets]);
  const output = createLogWriter(masker, (offset, data) =>
    lease.persist(() => gateway.log(claimed, offset, data)),
  );
  const say = (line: string): Promise<void> => output.write(Buffer.from(`grainyard: ${line}\n`));

  const outcome = Array.isArray(credentials)
    ? await work({ gateway, claimed, lease, credentials, masker }, site, output.write).catch(failure)
    : credentials;
  const judged = judge(
    { ...outcome, warnings: [...claimed.warnings, ...outcome.warnings] },
    claimed.expected,
    masker,
  );
  // A run that got to its end before the cancel reached it keeps its success.
  const result: RunResult =
    judged.error && lease.stop.aborted ? { ...judged, status: 'cancelled', error: undefined } : judged;

  for (const { message } of result.warnings ?? []) await say(`warning: ${message}`);
  if (result.status !== 'succeeded') await say(result.error?.message ?? 'cancelled');
  if (result.error?.hint) await say(`hint: ${result.error.hint}`);
  await output.close();
  return result;
}

async function work(held: Held, site: Site, write: (chunk: Buffer) => Promise<void>): Promise<Outcome> {
  const { gateway, claimed, lease } = held;
  const workspace = await openWorkspace({
    agentDirectory: site.directory,
    runId: claimed.id,
    environmentId: claimed.environmentId,
    spaceId: String(claimed.spaceId),
    isolation: site.isolation,
    env: site.env,
    signal: lease.stop,
    write,
    async fetchSource(source) {
      const { treeId, path } = await lease.persist(() => gateway.locate(claimed, source));
      const fetch = (): Promise<Uint8Array> => lease.persist(() => gateway.fetchTree(treeId));
      return { archive: await cachedTree(join(site.directory, 'trees'), treeId, fetch), path };
    },
  });
  try {
    return await executedKind(claimed.spec.kind).execute(claimed.spec.job, await equip(workspace, held));
  } finally {
    // What cannot be removed now is left for `tidy`, and must not cost the run its result.
    await workspace.close().catch(() => undefined);
  }
}

function failure(error: unknown): Outcome {
  return { error: problemOf(error), outputs: {}, warnings: [] };
}
