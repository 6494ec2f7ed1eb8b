import { join } from 'node:path';
import type { Logger } from 'pino';
import { createMasker } from '../access/masking.ts';
import type { RunResult } from '../environments/runs/close.ts';
import type { ClaimedRun, Gateway } from '../environments/runs/gateway.ts';
import { judge } from '../environments/runs/judge.ts';
import type { Outcome } from '../grains/kind.ts';
import { kindNamed } from '../grains/kinds.ts';
import { Refusal } from '../problem.ts';
import { holdLease, type Lease } from './lease.ts';
import { createLogWriter } from './log-writer.ts';
import { cachedTree } from './tree-cache.ts';
import { openWorkspace } from './workspace/workspace.ts';

/** Where and how this agent runs things. */
export interface Site {
  directory: string;
  /** The variables that runs inherit. */
  env: Record<string, string>;
  leaseSeconds: number;
}

/** Sees a claimed run through to its stored result. */
export async function executeRun(gateway: Gateway, run: ClaimedRun, site: Site, log: Logger): Promise<void> {
  const lease = holdLease(gateway, run, site.leaseSeconds);
  const masker = createMasker(run.spec.secrets);
  const output = createLogWriter(masker, (offset, data) =>
    lease.persist(() => gateway.log(run, offset, data)),
  );
  log.info({ phase: run.phase }, 'run started');
  try {
    const outcome = await work(gateway, run, site, lease, output.write).catch(failure);
    const judged = judge(
      { ...outcome, warnings: [...run.warnings, ...outcome.warnings] },
      run.expected,
      masker,
    );
    // A run that got to its end before the cancel reached it keeps its success.
    const result: RunResult =
      judged.error && lease.stop.aborted ? { ...judged, status: 'cancelled', error: undefined } : judged;

    for (const { message } of result.warnings ?? [])
      await output.write(Buffer.from(`grainyard: warning: ${message}\n`));
    if (result.status !== 'succeeded')
      await output.write(Buffer.from(`grainyard: ${result.error?.message ?? 'cancelled'}\n`));
    await output.close();
    await lease.persist(() => gateway.finish(run, result));
    log.info(
      { phase: run.phase, status: lease.lost.aborted ? 'interrupted' : result.status },
      'run finished',
    );
  } finally {
    lease.release();
  }
}

async function work(
  gateway: Gateway,
  run: ClaimedRun,
  site: Site,
  lease: Lease,
  write: (chunk: Buffer) => Promise<void>,
): Promise<Outcome> {
  const workspace = await openWorkspace({
    directory: join(site.directory, 'runs', run.id),
    env: site.env,
    signal: lease.stop,
    write,
    async fetchSource(source) {
      const treeId = await gateway.treeOf(run, source);
      return { archive: await cachedTree(join(site.directory, 'trees'), treeId, () => gateway.fetchTree(treeId)), path: source.path };
    },
  });
  try {
    return await kindNamed(run.spec.kind).execute(run.spec.job, workspace);
  } finally {
    await workspace.close();
  }
}

function failure(error: unknown): Outcome {
  const problem = error instanceof Refusal ? error.problems[0] : undefined;
  const message = `The agent could not carry out the run: ${error instanceof Error ? error.message : String(error)}`;
  return { error: problem ?? { code: 'agent_error', message }, outputs: {}, warnings: [] };
}
